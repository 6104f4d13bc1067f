"""A graph as a tree of blocks that a person can read, and the plumbing that only serves them."""

from graphtools.outline.contents import contents
from graphtools.outline.modules import provenance
from graphtools.outline.tree import Block, Outline, outline

__all__ = ["Block", "Outline", "contents", "outline", "provenance"]
