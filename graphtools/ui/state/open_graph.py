"""A graph that has been read, with the work done on each of its scopes."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from graphtools import Graph, GraphToolsError, list_samples
from graphtools.formats import Dump, list_dumps
from graphtools.slicing import Stage
from graphtools.ui.state.source import Progress, Source
from graphtools.ui.state.uploads import remember
from graphtools.ui.state.work import Work

_MOST_TRIED = 5


@dataclass(eq=False)
class OpenGraph:
    """A graph, where it came from, and the user's work on it. Another file, or another dump, is another object.

    >>> opened = OpenGraph.read(Source.of_sample("control_flow"))
    >>> opened.work(None).names, opened.work("loop_body").names
    (('choose',), ())
    """

    source: Source
    graph: Graph
    dumps: list[Dump] = field(default_factory=list)
    """All dumps of the folder or archive that the graph is one of."""
    skipped: str | None = None
    """Why the first dump did not open, if a later one stands in for it."""
    stage: Stage = "describe"
    works: dict[str | None, Work] = field(default_factory=dict)
    """By the subgraph's label; None is the root. Some may belong to another dump of the run."""
    dims: dict[str, int] = field(default_factory=dict)
    """The sizes that the user has given to symbolic dimensions."""

    @classmethod
    def read(cls, source: Source, progress: Progress | None = None) -> OpenGraph:
        """Of a folder or archive, the dump that the source names, or else the first that is not damaged."""
        dumps = list_dumps(source.path)
        members = [source.member] if source.member or not dumps else [dump.member for dump in dumps[:_MOST_TRIED]]
        source, graph, skipped = _first_readable([replace(source, member=member) for member in members], progress)
        if source.upload:
            remember(source.upload)
        preset = list_samples()[source.sample].cut if source.sample else ()
        return cls(source, graph, dumps, skipped, works={None: Work(preset)})

    def work(self, subgraph: str | None) -> Work:
        return self.works.setdefault(subgraph, Work())

    def take_cuts_from(self, earlier: OpenGraph) -> None:
        """Keep the cut of the graph shown before, wherever its nodes exist. Samples neither give nor take one."""
        if self.source.sample or earlier.source.sample:
            return
        self.dims = dict(earlier.dims)
        if self.source.path == earlier.source.path:
            # Within one run, names that this dump lacks are kept for the next one.
            cuts, self.stage = {subgraph: work.names for subgraph, work in earlier.works.items()}, earlier.stage
        else:
            cuts = {None: tuple(name for name in earlier.work(None).names if name in self.graph.positions)}
        self.works = {
            subgraph: Work(names, earlier.work(subgraph).exact and bool(names)) for subgraph, names in cuts.items()
        }

    @property
    def can_undo(self) -> bool:
        return any(work.changed_at for work in self.works.values())

    @property
    def last_changed(self) -> str | None:
        """The subgraph whose cut changed last; None for the root."""
        return max(self.works, key=lambda subgraph: self.works[subgraph].changed_at, default=None)


def _first_readable(sources: list[Source], progress: Progress | None) -> tuple[Source, Graph, str | None]:
    """A damaged dump must not hide the rest of its run. Also returns why the first did not open."""
    errors: list[GraphToolsError] = []
    for source in sources:
        try:
            return source, source.load(progress), str(errors[0]) if errors else None
        except GraphToolsError as error:
            errors.append(error)
    raise errors[0]
