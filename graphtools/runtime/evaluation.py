"""The values of the tensors inside an ONNX model.

onnxruntime shows only a model's outputs. To see an inner tensor, the nodes that compute it are cut out as a region and
run as a model of their own. What later nodes will read is kept, and the next region starts from there, so a walk
through the whole model runs each node once.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy

from graphtools.formats.onnx import OPEN
from graphtools.model import Descriptor, Graph, Port, topology
from graphtools.model.ports import tensor_name
from graphtools.runtime.runner import Runner
from graphtools.runtime.side import Side
from graphtools.runtime.values import Values, is_text
from graphtools.slicing.node_sets import SOURCES, entering, in_order, needed, output_ports, region_of, with_sources
from graphtools.vocabulary import ops

_MOST_NODES = 1000
"""In one session: the time that onnxruntime takes to load a model grows faster than the model."""


class Evaluation:
    """Computes any tensor of a model on demand.

    A sample is one set of values for the model's inputs. All samples run side by side, so a tensor's value is a list
    with one item for each sample.

    >>> from graphtools import load_sample
    >>> from graphtools.runtime.samples import seeded_samples
    >>> model = load_sample("text_classifier")
    >>> values = Evaluation(model, seeded_samples(model, 2))
    >>> [value.shape[-1] for value in values.compute([Port("activate")])[Port("activate")]]
    [8, 8]
    """

    def __init__(self, model: Graph | Side, samples: Sequence[Values]) -> None:
        self.side = Side.of(model)
        self.graph, self.samples = self.side.graph, samples
        self.known: dict[Port, list[Any]] = {}
        """The values kept so far. A region that reads one takes it as an input."""
        self._dtypes: dict[Port, str | None] = {}
        self._done: set[int] = set()
        """The positions of the nodes that have run."""

    def compute(self, ports: Sequence[Port]) -> dict[Port, list[Any]]:
        """The values of these outputs. Only the nodes between them and what is known run. Raises `CannotRun`."""
        graph, members = self.graph, needed(self.graph, ports, self.known)
        ahead = [position for position in in_order(graph, members) if graph.nodes[position].type not in SOURCES]
        # A long way is gone in stretches, each of which leaves in `known` what the next one reads.
        for stop in range(_MOST_NODES, len(ahead), _MOST_NODES):
            stretch = set(ahead[stop - _MOST_NODES : stop])
            self._run(with_sources(graph, stretch), [port for port in ports if graph.positions[port.node] in stretch])
        found = self._run(needed(graph, ports, self.known), ports)
        return {port: self.known[port] if port in self.known else found[port] for port in ports}

    def _run(self, members: set[int], ports: Sequence[Port]) -> dict[Port, list[Any]]:
        """Run these nodes as one model. Return the values of `ports`, and of all that nodes yet to run will read."""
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
        with Runner(
            self.side.part(region_of(graph, members, outputs, self.at_border).build()), keep_shapes=False
        ) as runner:
            runs = [runner.run(feeds) for feeds in samples]
        self._done |= computed
        found = {}
        for port, output in zip(outputs, runner.outputs, strict=True):
            found[port] = values = [run[output.name] for run in runs]
            self._dtypes[port] = output.dtype or (values[0].dtype.name if _is_numeric(values[0]) else None)
        # Inputs and weights are not kept: each region takes them from the samples and from the file.
        self.known |= {port: values for port, values in found.items() if graph.positions[port.node] in computed}
        return found

    def feeds(self, members: Collection[int]) -> list[Values]:
        """For each sample, the values, by tensor name, that the region of these nodes takes as its inputs."""
        graph = self.graph
        inner = {tensor_name(graph, port): each for port, each in self.compute(entering(graph, members)).items()}
        inputs = [graph.nodes[p].output_desc(0).name for p in sorted(members) if graph.nodes[p].type == ops.DATA]
        return [
            {name: sample[name] for name in inputs if name in sample} | {name: inner[name][number] for name in inner}
            for number, sample in enumerate(self.samples)
        ]

    def override(self, port: Port, values: Sequence[Any], dtype: str | None) -> None:
        """Make later nodes read these values, cast to `dtype`, in place of what the port's own node would give."""
        with numpy.errstate(all="ignore"):
            self.known[port] = [v.astype(dtype or v.dtype) if _is_numeric(v) else v for v in values]
        self._dtypes[port] = dtype

    def forget_spent(self, keep: Collection[Port] = ()) -> None:
        """Free the memory of each value whose readers have all run, but for those to `keep`."""
        consumers, positions = topology(self.graph).consumers, self.graph.positions
        self.known = {
            p: v for p, v in self.known.items() if p in keep or not self._done.issuperset(consumers[positions[p.node]])
        }

    def dtype(self, port: Port) -> str | None:
        """The type that a run or `override` gave the port, or else the one in the file."""
        return self._dtypes.get(port) or self.graph.node(port.node).output_desc(port.number).dtype

    def describe(self, port: Port) -> Descriptor:
        """The type and shape of a port's kept values, with -1 where the samples differ; the file's, if none is kept."""
        shapes = {value.shape if isinstance(value, numpy.ndarray) else None for value in self.known.get(port, ())}
        if not shapes:
            return self.graph.node(port.node).output_desc(port.number)
        ranked = [shape for shape in shapes if shape is not None]
        if len(ranked) < len(shapes) or len(set(map(len, ranked))) != 1:
            return self._rankless(port)
        shape = tuple(sizes[0] if len(set(sizes)) == 1 else -1 for sizes in zip(*ranked, strict=True))
        return replace(self._rankless(port), shape=shape)

    def at_border(self, port: Port) -> Descriptor:
        """For a region that is to run. An output's type is left to the runtime, which infers it sooner."""
        return (
            self.describe(port)
            if port in self.known
            else Descriptor(tensor_name(self.graph, port), extras={OPEN: True})
        )

    def _rankless(self, port: Port) -> Descriptor:
        """The port's name and type without a shape, so that a region takes samples of any size."""
        first = self.known.get(port, [None])[0]
        return Descriptor(tensor_name(self.graph, port), first.dtype.name if _is_numeric(first) else self.dtype(port))


def _is_numeric(value: object) -> bool:
    return isinstance(value, numpy.ndarray) and not is_text(value)
