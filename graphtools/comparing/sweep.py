"""One pass over a model, and its twin beside it, that looks at every tensor.

A frontier alone can agree after a fault, if a Relu or a Softmax has masked it, and would send the search astray.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from graphtools.comparing.tolerance import Tolerance, non_finite, weight_array
from graphtools.comparing.twin import Twin, graph_outputs
from graphtools.model import Graph, Port, reads, topology
from graphtools.model.ports import tensor_name
from graphtools.runtime import CannotRun
from graphtools.runtime.evaluation import Evaluation
from graphtools.runtime.values import Values, bytes_in
from graphtools.slicing.node_sets import output_ports
from graphtools.slicing.steps import steps
from graphtools.vocabulary import ops

_FIRST_STRETCH, _LONGEST_STRETCH = 16, 1000
_STRETCH_BYTES = 2**27


class Symptom(NamedTuple):
    step: int
    node: str
    tensor: str | None
    sample: int
    text: str

    def __str__(self) -> str:
        return f"{self.tensor!r} {self.text} (sample {self.sample + 1})" if self.tensor else self.text


class Sweep:
    """Up to step `floor` the twin takes the model's values, and nothing counts as a fault."""

    def __init__(
        self, model: Graph, twin: Twin | None, samples: Sequence[Values], tolerance: Tolerance, floor: int
    ) -> None:
        self._model, self._twin, self._tolerance = model, twin, tolerance
        self._own = Evaluation(model, samples)
        self.theirs = Evaluation(twin.graph, twin.feeds(samples)) if twin else None
        self._floor, self._outputs = floor, set(graph_outputs(model))
        self._holding: dict[Port, str] = {}
        """The tensors of the model that hold a "NaN" or an "Inf"."""
        self.difference: Symptom | None = None
        """The first tensor that differs, or the node at which the twin stops."""
        self.shared_non_finite: Symptom | None = None
        """Where the model itself first makes a NaN or an Inf."""
        self.twin_non_finite: Symptom | None = None
        """Where the twin first makes one that the model does not."""
        self.outputs_differ = False
        self.non_finite_inputs: list[str] = []
        """The inputs that hold a NaN or an Inf from the start, for which no reader is to blame."""
        for position in topology(model).of_type([ops.DATA]):
            port = Port(model.nodes[position].name)
            if kind := non_finite([sample.get(tensor_name(model, port)) for sample in samples]):
                self._holding[port] = kind
                self.non_finite_inputs.append(tensor_name(model, port))
        self._run()

    @property
    def outputs_non_finite(self) -> bool:
        return not self._outputs.isdisjoint(self._holding)

    def _run(self) -> None:
        order = steps(self._model)
        ports = [[port for p in group for port in output_ports(self._model, p)] for group in order.nodes]
        for port in self._outputs:  # an output may be an input or a weight
            step = max(1, order.joins_at[self._model.positions[port.node]])
            if port not in ports[step]:
                ports[step].append(port)
        start, length = 1, _FIRST_STRETCH
        while start <= order.last:
            is_mended = start <= self._floor
            stop = min(start + length, (self._floor if is_mended else order.last) + 1)
            stretch = {port: step for step in range(start, stop) for port in ports[step]}
            expected = self._own.compute(list(stretch))
            try:
                actual = self._mend(expected) if is_mended else self._twin_values(stretch)
            except CannotRun as error:
                if (length := (stop - start) // 2) > 0:
                    continue
                node = self._model.nodes[order.nodes[start][0]].name
                self.difference = self.difference or Symptom(start, node, None, 0, f"the twin cannot run: {error}")
                self.outputs_differ = True
                return
            for port, step in stretch.items():
                self._look(step, port, expected[port], actual.get(port))
            size = sum(map(bytes_in, expected.values()))
            length = max(1, min(2 * length, _LONGEST_STRETCH, (stop - start) * _STRETCH_BYTES // (size + 1)))
            start = stop
            for evaluation in filter(None, (self._own, self.theirs)):
                evaluation.forget_spent()

    def _twin_values(self, ports: Iterable[Port]) -> dict[Port, list[Any]]:
        if not (self._twin and self.theirs):
            return {}
        paired = {port: self._twin.counterparts[port] for port in ports if port in self._twin.counterparts}
        values = self.theirs.compute(list(paired.values()))
        return {port: values[theirs] for port, theirs in paired.items()}

    def _mend(self, expected: Mapping[Port, list[Any]]) -> dict[Port, list[Any]]:
        if self._twin and self.theirs:
            for port in expected.keys() & self._twin.counterparts:
                theirs = self._twin.counterparts[port]
                self.theirs.override(theirs, expected[port], self.theirs.dtype(theirs))
        return {}

    def _look(self, step: int, port: Port, expected: list[Any], actual: list[Any] | None) -> None:
        def symptom(sample: int, text: str) -> Symptom:
            return Symptom(step, port.node, tensor_name(self._model, port), sample, text)

        for sample, value in enumerate(expected):
            if kind := non_finite(value):
                self._holding[port] = "NaN" if self._holding.get(port) == "NaN" else kind
                if step > self._floor and not self.shared_non_finite and self._is_born_at(port.node, kind):
                    self.shared_non_finite = symptom(sample, f"holds {kind}")
            if actual is None:
                continue
            their_kind = None if self.twin_non_finite else non_finite(actual[sample])
            is_new = their_kind not in (None, kind) and kind != "NaN"
            matters = is_new or not self.difference or port in self._outputs
            if matters and (text := self._tolerance.mismatch(value, actual[sample])):
                self.difference = self.difference or symptom(sample, text)
                self.outputs_differ |= port in self._outputs
                if is_new:
                    self.twin_non_finite = symptom(sample, f"holds {their_kind} in the twin")

    def _is_born_at(self, name: str, kind: str) -> bool:
        """An Inf that comes from a constant is meant, as in an attention mask."""
        node = self._model.node(name)
        read = [port for port in reads(node) if port]
        if kind == "NaN":
            return all(self._holding.get(port) != "NaN" for port in read)
        holders = [node, *(self._model.node(port.node) for port in read)]
        constants = (each.attrs.get("value") for each in holders if each.type != ops.DATA)
        is_meant = any(non_finite(weight_array(value)) for value in constants)
        return node.type not in ops.CONSTANTS and not is_meant and self._holding.keys().isdisjoint(read)
