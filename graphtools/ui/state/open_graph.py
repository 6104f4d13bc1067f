"""A graph that has been read, with the work done on each of its scopes."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import dataclass, field, replace

from graphtools import Graph, GraphToolsError, list_samples
from graphtools.formats import Dump, list_dumps, weight_files
from graphtools.formats.opening.dumps import choose_dump
from graphtools.formats.plumbing.progress import Progress
from graphtools.navigation.functions import inlined, inlined_for
from graphtools.navigation.names import positions_named
from graphtools.slicing import Stage
from graphtools.ui.state import readings
from graphtools.ui.state.journal import Journal
from graphtools.ui.state.notes import Notes
from graphtools.ui.state.source import Source
from graphtools.ui.state.uploads import remember
from graphtools.ui.state.work import Work

_MOST_TRIED = 5


@dataclass
class OpenGraph:
    """A graph, where it came from, and the user's work on it. Another file, or another dump, is another object.

    The work is in the `journal`, under the source's name, so it is there again whenever that source is opened.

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
    journal: Journal = field(default_factory=Journal)
    stamp: list[list[int]] = field(default_factory=list)
    reading: readings.Reading | None = None
    """Holding it keeps the graph in the cache."""

    def __post_init__(self) -> None:
        is_inlined = self.notes(None).get("inlined")
        self.graph = inlined(self.graph) if is_inlined else inlined_for(self.graph, self.notes(None).texts("cut"))

    @classmethod
    def read(
        cls, source: Source, progress: Progress | None = None, journal: Journal | None = None, *, afresh: bool = False
    ) -> OpenGraph:
        """Of a folder or archive, the dump that the source names, or else the first that is not damaged."""
        dumps = list_dumps(source.path)
        if source.member:
            with suppress(GraphToolsError):  # a command's session, or a URL, may give the dump's number or stage
                source = replace(source, member=choose_dump(dumps, source.member).member)
        members = [source.member] if source.member or not dumps else [dump.member for dump in dumps[:_MOST_TRIED]]
        errors: list[GraphToolsError] = []
        for tried in (replace(source, member=member) for member in members):
            try:
                reading = readings.read(tried, progress, afresh=afresh)
            except GraphToolsError as error:  # a damaged dump must not hide the rest of its run
                errors.append(error)
                continue
            if source.upload:
                remember(source.upload)
            skipped = str(errors[0]) if errors else None
            return cls(tried, reading.graph, dumps, skipped, journal or Journal(), reading.stamp, reading)
        raise errors[0]

    @property
    def is_outdated(self) -> bool:
        """Whether its file, or a weight file, has changed since it was read."""
        return self.stamp != readings.stamp_of(self.source, self.graph)

    @property
    def unused_uploads(self) -> list[str]:
        """The names of the files that came with this graph, and hold neither a graph nor its weights."""
        if not (upload := self.source.upload) or len(upload.files) < 2:
            return []
        used = [*(upload.folder / dump.member for dump in self.dumps), *weight_files(self.graph)]
        holders = {place.resolve() for file in used for place in (file, *file.parents)}
        return [file.relative_to(upload.folder).as_posix() for file in upload.files if file.resolve() not in holders]

    def place(self, subgraph: str | None) -> dict[str, str]:
        """The source and the scope, as plain data."""
        return self.source.address | ({} if subgraph is None else {"graph": subgraph})

    def work(self, subgraph: str | None) -> Work:
        source = self.source
        preset = list_samples()[source.sample].cut if source.sample and subgraph is None else ()
        # Samples and uploads are known by their content already.
        version = None if source.sample or source.upload else self.stamp
        return Work(self.notes(subgraph), self.notes(subgraph, self.dump), preset, version)

    @property
    def dump(self) -> str:
        """The member, or "" if the source has only one graph."""
        return self.source.member or "" if not self.source.upload or len(self.dumps) > 1 else ""

    def notes(self, subgraph: str | None, dump: str | None = None) -> Notes:
        """Those of a scope: in all dumps of the run, or in one."""
        section = json.dumps([self.source.run, subgraph, dump])
        basis = [self.source.member, self.stamp, self.reading and self.reading.changed_at]
        if self.reading and self.graph is not self.reading.graph:
            basis.append("inlined")
        return Notes(self.journal, section, self.place(subgraph), basis)

    def sections(self) -> list[tuple[str | None, str | None]]:
        """The arguments for which `notes` holds anything."""
        named = (json.loads(section) for section in dict.fromkeys(key[0] for key in self.journal.values if key[0]))
        return [(subgraph, dump) for run, subgraph, dump in named if run == self.source.run]

    @property
    def stage(self) -> Stage:
        stage: Stage = self.notes(None).get("stage", "describe")
        return stage

    @stage.setter
    def stage(self, stage: Stage) -> None:
        self.notes(None).choose("stage", None if stage == "describe" else stage, "the change of stage")

    @property
    def dims(self) -> dict[str, int]:
        """The sizes that the user has given to symbolic dimensions."""
        notes = self.notes(None).items()
        return {
            name.removeprefix("dim_"): size for name, size in notes if name.startswith("dim_") and type(size) is int
        }

    def take_cut_from(self, earlier: OpenGraph) -> None:
        """A file with no cut yet takes the other's, wherever its nodes exist. Samples neither give nor take one."""
        own, other = self.work(None), earlier.work(None)
        names = [name for name in other.names if positions_named(self.graph, name)]
        if names and "cut" not in own.notes and not (self.source.sample or earlier.source.sample):
            own.set_cut(names, exact=other.exact)
        if not (self.dims or self.source.sample or earlier.source.sample):
            own.notes.update({f"dim_{name}": size for name, size in earlier.dims.items()})
