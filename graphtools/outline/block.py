"""A block: nodes that belong together, as one branch of the outline."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

MOST_BOXES = 40
"""No block has more blocks and working nodes directly in it."""
_LONGEST_TITLE = 200


@dataclass(eq=False)
class Block:
    """Nodes that belong together. `title` is the end of `path`, after that of the block around it."""

    path: str = ""
    title: str = ""
    module_class: str | None = None
    is_named: bool = True
    """The file gave it its path. Otherwise it was found in the structure."""
    parent: Block | None = field(default=None, repr=False)
    entries: list[Block | int] = field(default_factory=list, repr=False)
    """Its blocks, and the positions of its own working nodes, in running order."""
    serving: list[int] = field(default_factory=list, repr=False)
    """The positions of its other own nodes: weights and plumbing, and at the root the graph's borders."""

    @property
    def children(self) -> list[Block]:
        return [entry for entry in self.entries if isinstance(entry, Block)]

    @property
    def stem(self) -> str:
        """The title without its number, which the blocks of a series share."""
        return _stem(self.title)

    @property
    def is_group(self) -> bool:
        """It only bundles entries that a picture has no room for. Tables and sums look through it."""
        return not self.is_named and self.stem == "group"

    @property
    def ungrouped(self) -> list[Block | int]:
        """Its entries, with the members of each group in the group's place."""
        found: list[Block | int] = []
        for entry in self.entries:
            if isinstance(entry, Block) and entry.is_group:
                found += entry.ungrouped
            else:
                found.append(entry)
        return found

    @property
    def members(self) -> list[Block]:
        """Its children, and those in its groups, but not the groups."""
        return [entry for entry in self.ungrouped if isinstance(entry, Block)]

    @cached_property
    def stems(self) -> Counter[str]:
        """How many of its members have each stem, once the outline is finished."""
        return Counter(member.stem for member in self.members)

    @property
    def home(self) -> Block:
        """Itself, or for a group the block whose entries it bundles."""
        return self.parent.home if self.parent and self.is_group else self

    @property
    def lineage(self) -> list[Block]:
        """From the outermost block to this one, without the root."""
        return [*self.parent.lineage, self] if self.parent else []

    @property
    def is_whole(self) -> bool:
        """Whether it holds all the work of the graph, and so says nothing."""
        return self.parent is None or (self.parent.entries == [self] and self.parent.is_whole)

    def walk(self) -> Iterator[Block]:
        """This block and all within it, each before its children."""
        pending = [self]
        while pending:
            yield (block := pending.pop())
            pending += reversed(block.children)

    def positions(self) -> list[int]:
        """Those of all its nodes, at any depth."""
        return [each for block in self.walk() for each in (*block.entries, *block.serving) if isinstance(each, int)]


@lru_cache(maxsize=1 << 14)
def _stem(title: str) -> str:
    return re.sub(r"\d+(?![a-z])(?=\D*$)", "", title[-_LONGEST_TITLE:], count=1).strip("._-")


def group_of(entries: list[Block | int]) -> Block | int:
    return Block(title="group", is_named=False, entries=entries) if len(entries) > 1 else entries[0]
