"""The graphs that the Compare page has read, so that it need not read them again."""

from collections.abc import Callable

from graphtools import summarise
from graphtools.ui.state.open_graph import OpenGraph
from graphtools.ui.state.source import Progress, Source

MOST_NODES, _MOST_BYTES = 50_000, 200 * 10**6
"""Past either, the graphs that were used longest ago go, down to the two on show."""


class Shelf:
    def __init__(self, read: Callable[[Source, Progress | None], OpenGraph]) -> None:
        self._read = read
        self._held: dict[Source, OpenGraph] = {}

    def open(self, source: Source, progress: Progress | None = None) -> OpenGraph:
        """The source as it is now."""
        opened = self._held.pop(source, None)
        if not opened or opened.is_outdated:
            opened = self._read(source, progress)
        self._held[source] = opened
        while len(self._held) > 2 and self._is_full():
            del self._held[next(iter(self._held))]
        return opened

    def _is_full(self) -> bool:
        held = self._held.values()
        nodes, size = sum(summarise(each.graph).nodes for each in held), sum(each.stamp[0][0] for each in held)
        return nodes > MOST_NODES or size > _MOST_BYTES
