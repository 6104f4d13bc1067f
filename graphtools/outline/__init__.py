"""A graph as a tree of blocks that a person can read, and the plumbing that only serves them."""

from graphtools.outline.block import Block
from graphtools.outline.contents import contents
from graphtools.outline.likeness import likeness
from graphtools.outline.tree import Outline, outline, whereabouts

__all__ = ["Block", "Outline", "contents", "likeness", "outline", "whereabouts"]
