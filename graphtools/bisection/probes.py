"""What a judge is shown: the graph up to a step, with its whole frontier as outputs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from graphtools.bisection.steps import steps
from graphtools.formats.saving.bundle import zipped
from graphtools.formats.saving.writing import own_ending, save, write
from graphtools.model import Graph, Port, topology
from graphtools.runtime import probe_boundary
from graphtools.slicing import Slice, slice_flagged
from graphtools.slicing.stages import Feed
from graphtools.vocabulary import ops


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

    @property
    def graph(self) -> Graph:
        return self._cut.sliced

    def save(self, folder: Path, feeds: Mapping[str, Any] | None = None, *, run: bool = True) -> Path:
        """Write `probe.EXT`. With `run`, an ONNX probe is run, on `feeds` if given, to learn its outputs' ranks."""
        path = folder / self._file_name
        save(self._described(feeds) if run else self.graph, path)
        return path

    def zipped(self) -> bytes:
        """What `save` writes, weight file included, as one zip file."""
        return zipped(lambda folder: write(self._described(None), folder / self._file_name))

    @property
    def _file_name(self) -> str:
        return f"probe{own_ending(self.source)}"

    def _described(self, feeds: Mapping[str, Any] | None) -> Graph:
        return probe_boundary(self._cut, feeds).sliced

    @cached_property
    def _cut(self) -> Slice:
        cut = slice_flagged(self.source, steps(self.source).flags(self.step))
        if cut.is_whole:
            return cut
        # A compiler would prune what leads to no output, so loose ends are tied to the NetOutput too.
        boundary, ends = cut.boundary, loose_ends(self.source, cut.chosen)
        exposed = {port.node for port in boundary.outputs}
        ports = [port for end in ends for port in output_ports(self.source, end) if port.node not in exposed]
        silent = [self.source.nodes[end].name for end in ends if not output_ports(self.source, end)]
        described = {port: self.source.node(port.node).output_desc(port.number) for port in ports}
        boundary = replace(
            boundary,
            feeds=(*boundary.feeds, *(Feed(port, ()) for port in ports)),
            control=(*boundary.control, *((name, "") for name in silent)),
            produced={**boundary.produced, **described},
        )
        return replace(cut, boundary=boundary)


def loose_ends(graph: Graph, chosen: bytes) -> list[int]:
    """The chosen nodes, inputs aside, that no chosen node depends on."""
    return [
        position
        for position, consumers in enumerate(topology(graph).consumers)
        if chosen[position]
        and graph.nodes[position].type not in ops.GRAPH_INPUTS
        and not any(chosen[consumer] for consumer in consumers)
    ]


def output_ports(graph: Graph, position: int) -> list[Port]:
    """A node's outputs, without the optional ones that an ONNX node leaves out."""
    node = graph.nodes[position]
    numbers = range(topology(graph).output_counts[position])
    return [Port(node.name, n) for n in numbers if not graph.traits.names_tensors or node.output_desc(n).name]
