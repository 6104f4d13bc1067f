"""The values inside an ONNX model, computed a stretch at a time so that no node runs twice."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy

from graphtools.bisection.extract import SOURCES, entering, extract, in_order, with_sources
from graphtools.bisection.probes import output_ports
from graphtools.model import Descriptor, Graph, Port, reads, topology
from graphtools.model.ports import tensor_name
from graphtools.runtime import Runner, feeds_to_try
from graphtools.runtime.runner import first_runs
from graphtools.runtime.values import Values, is_text
from graphtools.vocabulary import ops

_MOST_NODES = 1000
"""In one session: the time that onnxruntime takes to load a model grows faster than the model."""


def seeded_samples(graph: Graph, count: int, seed: int = 0, sizes: Mapping[str, int] | None = None) -> list[Values]:
    """Inputs of several sizes on which the model runs."""
    rounds = (feeds_to_try(graph, seed=seed + 100 * number, sizes=sizes) for number in range(count))
    with Runner(graph, keep_shapes=False) as runner:
        return [feeds for feeds, _ in first_runs(runner, chain.from_iterable(rounds), count)]


def needed(graph: Graph, ports: Iterable[Port], given: Collection[Port]) -> set[int]:
    """The nodes that compute these ports from the given ones."""
    members: set[int] = set()
    queue = list(ports)
    for port in queue:
        position = graph.positions.get(port.node)
        if position is not None and position not in members and port not in given:
            members.add(position)
            queue += filter(None, reads(graph.nodes[position]))
    return members


class Evaluation:
    """Each port's value is a list, with an item for each sample of inputs. Optimisations are off."""

    def __init__(self, graph: Graph, samples: Sequence[Values]) -> None:
        self.graph, self.samples = graph, samples
        self.known: dict[Port, list[Any]] = {}
        self._dtypes: dict[Port, str | None] = {}
        self._done: set[int] = set()

    def compute(self, ports: Sequence[Port]) -> dict[Port, list[Any]]:
        """Raises `CannotRun`."""
        graph, members = self.graph, needed(self.graph, ports, self.known)
        ahead = [position for position in in_order(graph, members) if graph.nodes[position].type not in SOURCES]
        for stop in range(_MOST_NODES, len(ahead), _MOST_NODES):
            stretch = set(ahead[stop - _MOST_NODES : stop])
            self._run(with_sources(graph, stretch), [port for port in ports if graph.positions[port.node] in stretch])
        found = self._run(needed(graph, ports, self.known), ports)
        return {port: self.known[port] if port in self.known else found[port] for port in ports}

    def _run(self, members: set[int], ports: Sequence[Port]) -> dict[Port, list[Any]]:
        """Run these nodes for the ports, and keep what nodes yet to run will read."""
        if not members:
            return {}
        graph, consumers = self.graph, topology(self.graph).consumers
        computed = {position for position in members if graph.nodes[position].type not in SOURCES}
        unspent = (p for p in sorted(computed) if any(c not in computed and c not in self._done for c in consumers[p]))
        later = (port for position in unspent for port in output_ports(graph, position))
        outputs = [port for port in dict.fromkeys([*ports, *later]) if port not in self.known]
        if not outputs:
            return {}
        samples = self.feeds(members)
        with Runner(extract(graph, members, outputs, self._rankless), keep_shapes=False) as runner:
            runs = [runner.run(feeds) for feeds in samples]
        self._done |= computed
        found = {}
        for port, output in zip(outputs, runner.outputs, strict=True):
            self._dtypes[port], found[port] = output.dtype, [run[output.name] for run in runs]
        self.known |= {port: values for port, values in found.items() if graph.positions[port.node] in computed}
        return found

    def feeds(self, members: Collection[int]) -> list[Values]:
        """For each sample, all that these nodes take when they are extracted."""
        graph = self.graph
        inner = {tensor_name(graph, port): each for port, each in self.compute(entering(graph, members)).items()}
        inputs = [graph.nodes[p].output_desc(0).name for p in sorted(members) if graph.nodes[p].type == ops.DATA]
        return [
            {name: sample[name] for name in inputs if name in sample} | {name: inner[name][number] for name in inner}
            for number, sample in enumerate(self.samples)
        ]

    def override(self, port: Port, values: Sequence[Any], dtype: str | None) -> None:
        """Take another model's values for this port, cast to `dtype`."""
        with numpy.errstate(all="ignore"):
            self.known[port] = [v.astype(dtype or v.dtype) if _is_numeric(v) else v for v in values]
        self._dtypes[port] = dtype

    def forget_spent(self) -> None:
        """Free the values that every reader has used."""
        consumers, positions = topology(self.graph).consumers, self.graph.positions
        self.known = {p: v for p, v in self.known.items() if not self._done.issuperset(consumers[positions[p.node]])}

    def dtype(self, port: Port) -> str | None:
        return self._dtypes.get(port) or self.graph.node(port.node).output_desc(port.number).dtype

    def describe(self, port: Port) -> Descriptor:
        """A known port's real shape, with -1 where the samples differ."""
        shapes = {value.shape if isinstance(value, numpy.ndarray) else None for value in self.known.get(port, ())}
        if not shapes:
            return self.graph.node(port.node).output_desc(port.number)
        ranked = [shape for shape in shapes if shape is not None]
        if len(ranked) < len(shapes) or len(set(map(len, ranked))) != 1:
            return self._rankless(port)
        shape = tuple(sizes[0] if len(set(sizes)) == 1 else -1 for sizes in zip(*ranked, strict=True))
        return replace(self._rankless(port), shape=shape)

    def _rankless(self, port: Port) -> Descriptor:
        first = self.known.get(port, [None])[0]
        return Descriptor(tensor_name(self.graph, port), first.dtype.name if _is_numeric(first) else self.dtype(port))


def _is_numeric(value: object) -> bool:
    return isinstance(value, numpy.ndarray) and not is_text(value)
