"""What it costs to send a tensor across a cut."""

from typing import NamedTuple

from graphtools.slicing.weights import size_text

ASSUMED_LENGTH = 64
"""The size assumed for a symbolic dimension that is no batch."""


class Cost(NamedTuple):
    """What a tensor or a cut sends. Nothing bounds an unknown size, so fewer of those beats fewer bytes."""

    unknown: int
    bytes: int

    def text(self, is_estimate: bool = False) -> str:
        """For a person.

        >>> Cost(0, 512).text(), Cost(0, 1_500_000).text(is_estimate=True), Cost(1, 2000).text()
        ('512 B', 'about 1.5 MB', 'unknown, perhaps 2.0 kB')
        """
        if self.unknown:
            return f"unknown, perhaps {size_text(self.bytes)}" if self.bytes else "unknown"
        return f"about {size_text(self.bytes)}" if is_estimate else size_text(self.bytes)
