"""What a judge is shown: the graph up to a step, with its whole frontier as outputs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from graphtools.formats.atc.files import as_written, part_ending
from graphtools.formats.saving.bundle import zipped
from graphtools.formats.saving.writing import own_ending, save, write
from graphtools.model import Graph
from graphtools.runtime.recovery import recover_outputs
from graphtools.slicing import slice_flagged
from graphtools.slicing.halves import sliced_region
from graphtools.slicing.node_sets import with_loose_ends
from graphtools.slicing.region import Region
from graphtools.slicing.steps import steps


@dataclass(frozen=True, eq=False)
class Probe:
    """The part of `source` up to `step`. It takes the source's inputs."""

    source: Graph = field(repr=False)
    step: int

    @property
    def is_whole(self) -> bool:
        return self.step == steps(self.source).last

    @property
    def after(self) -> str | None:
        """The last node to join, or None for the probe of the inputs alone."""
        return self.source.nodes[steps(self.source).nodes[self.step][0]].name if self.step else None

    @property
    def size(self) -> int:
        """How many of the source's nodes it holds."""
        return sum(steps(self.source).flags(self.step))

    @cached_property
    def graph(self) -> Graph:
        return self._region.build() if self._region else self.source

    def save(
        self, folder: Path, feeds: Mapping[str, Any] | None = None, *, run: bool = True, format: str | None = None
    ) -> Path:
        """Write `probe.EXT`. With `run`, an ONNX probe is run, on `feeds` if given, to learn its outputs' ranks.

        With `format="air"`, a GE probe is written for ATC.
        """
        path = folder / f"probe{part_ending(self.source, format)}"
        save(as_written(self._described(feeds) if run else self.graph, format), path)
        return path

    def zipped(self) -> bytes:
        """What `save` writes, weight file included, as one zip file."""
        return zipped(lambda folder: write(self._described(None), folder / f"probe{own_ending(self.source)}"))

    def _described(self, feeds: Mapping[str, Any] | None) -> Graph:
        """The graph, with the types and ranks of its outputs completed by a run where they are open."""
        if not (region := self._region):
            return self.source
        better, _ = recover_outputs(region, feeds)
        return replace(region, described={**region.described, **better}).build()

    @cached_property
    def _region(self) -> Region | None:
        """None if the probe is the whole source."""
        if not any(chosen := steps(self.source).flags(self.step)):  # the inputs of a graph that has none
            return Region(self.source, members=(), outputs=())
        cut = slice_flagged(self.source, chosen)
        if cut.is_whole:
            return None
        return with_loose_ends(sliced_region(self.source, cut.chosen, cut.boundary), cut.chosen)
