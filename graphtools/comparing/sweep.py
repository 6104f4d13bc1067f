"""Look at every tensor of a model and its twin, and say where they part. `compare` and `bisect --against` both do.

A frontier alone can agree after a fault, if a Relu or a Softmax has masked it, and would send a search astray.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from graphtools.comparing.figures import Gap
from graphtools.comparing.rounding import Rounding
from graphtools.comparing.setting import Setting
from graphtools.comparing.tolerance import non_finite, weight_array
from graphtools.comparing.twin import graph_outputs
from graphtools.comparing.walk import Progress, Seen, TwinStops, Walk
from graphtools.model import Port, reads, topology
from graphtools.model.ports import tensor_name
from graphtools.slicing.steps import steps
from graphtools.vocabulary import ops

_HALF_NOISE = 3e-3
"""A relative error above what rounding to 16 bits gives one tensor."""


class Symptom(NamedTuple):
    step: int
    node: str
    tensor: str | None
    sample: int
    text: str

    def __str__(self) -> str:
        return f"{self.tensor!r} {self.text} (sample {self.sample + 1})" if self.tensor else self.text


@dataclass
class _Mark:
    """What is kept of a paired tensor once its values are gone."""

    relative: float = 0.0
    differs: Symptom | None = None
    own_fault: Symptom | None = None


class Sweep:
    """Up to step `floor` the twin takes the model's values, and nothing counts as a fault.

    With `masked`, a difference counts even if nothing passes it on. `watch` is shown every tensor.
    """

    def __init__(
        self,
        setting: Setting,
        floor: int = 0,
        *,
        masked: bool = False,
        watch: Callable[[Seen], None] | None = None,
        progress: Progress | None = None,
    ) -> None:
        model, twin = self._model, self._twin = setting.model, setting.twin
        self._tolerance, self._floor, self._outputs = setting.tolerance, floor, set(graph_outputs(model))
        self.rounding = Rounding(twin, setting.tolerance, setting.is_made_up) if twin and setting.is_lossy else None
        self._marks: dict[Port, _Mark] = {}
        self._holding: dict[Port, str] = {}
        """The tensors of the model that hold a "NaN" or an "Inf"."""
        self.stop: Symptom | None = None
        """The node at which the twin cannot run."""
        self.shared_non_finite: Symptom | None = None
        """Where the model itself first makes a NaN or an Inf."""
        self.twin_non_finite: Symptom | None = None
        """Where the twin first makes one that the model does not."""
        self.output_error = Gap()
        self.non_finite_inputs: list[str] = []
        """The inputs that hold a NaN or an Inf from the start, for which no reader is to blame."""
        for port in (Port(model.nodes[position].name) for position in topology(model).of_type([ops.DATA])):
            if kind := non_finite([sample.get(tensor_name(model, port)) for sample in setting.samples]):
                self._holding[port] = kind
                self.non_finite_inputs.append(tensor_name(model, port))
        walk = Walk(model, twin, setting.samples, floor=floor, local=bool(watch or self.rounding), progress=progress)
        self.theirs = walk.theirs
        try:
            for seen in walk:
                self._look(seen)
                if watch:
                    watch(seen)
        except TwinStops as stop:
            self.stop = Symptom(stop.step, model.nodes[steps(model).nodes[stop.step][0]].name, None, 0, str(stop))
        faults = (mark.own_fault if self.rounding else mark.differs for mark in self._marks.values())
        self.first_difference = next(filter(None, faults), self.stop)
        """The first tensor that differs, by more than rounding, whether that does harm or not."""
        self.difference = self.first_difference if masked else self._harmful()
        """The first that is a fault."""
        # A NaN or Inf that both sides make is a fault only if it does harm.
        self.non_finite = self.shared_non_finite if masked or not self._outputs.isdisjoint(self._holding) else None

    @property
    def fault(self) -> Symptom | None:
        """An overflow in the twin always counts: onnxruntime computes float16 in float32, and so often masks it."""
        found = filter(None, (self.difference, self.twin_non_finite, self.non_finite))
        return min(found, key=lambda symptom: symptom.step, default=None)

    def _harmful(self) -> Symptom | None:
        """A difference that its readers do not pass on is no fault."""
        marks, twin = self._marks, self._twin
        if not twin:
            return None
        if self.rounding:
            own = (mark.own_fault for port, mark in marks.items() if mark.own_fault and self._is_passed_on(port))
            if (found := next(own, self.stop)) or twin.bits:
                return found
        reaching = {port for port in self._outputs if port in marks and marks[port].differs}
        reaching.update(twin.seen_before(self.stop.node) if self.stop else ())
        first = self.stop
        for port in reversed(marks):
            if port in reaching and marks[port].differs:
                first = marks[port].differs
                reaching.update(twin.seen_before(port.node))
        return first

    def _is_passed_on(self, port: Port) -> bool:
        assert self._twin
        twin, marks, model = self._twin, self._marks, self._model
        inherited = max((marks[each].relative for each in twin.seen_before(port.node) if each in marks), default=0)
        # Amid the noise of quantising, a reader's error tells nothing.
        if port in self._outputs or (twin.bits and inherited > _HALF_NOISE):
            return True
        queue = list(dict.fromkeys(topology(model).consumers[model.positions[port.node]]))
        for position in queue:
            node = model.nodes[position]
            paired = [each for n in range(len(node.outputs)) if (each := Port(node.name, n)) in twin.counterparts]
            if any(each not in marks or marks[each].relative > max(_HALF_NOISE, 2 * inherited) for each in paired):
                return True
            queue += (each for each in topology(model).consumers[position] if not paired and each not in queue)
        return False

    def _look(self, seen: Seen) -> None:
        step, port = seen.step, seen.port

        def symptom(sample: int, text: str) -> Symptom:
            return Symptom(step, port.node, tensor_name(self._model, port), sample, text)

        kinds = list(map(non_finite, seen.expected))
        for sample, kind in enumerate(kinds):
            if kind:
                self._holding[port] = "NaN" if self._holding.get(port) == "NaN" else kind
                if step > self._floor and not self.shared_non_finite and self._is_born_at(port.node, kind):
                    self.shared_non_finite = symptom(sample, f"holds {kind}")
        if seen.actual is None:
            return
        mark = self._marks[port] = _Mark()
        for sample, (kind, expected, actual) in enumerate(zip(kinds, seen.expected, seen.actual, strict=True)):
            their_kind = None if self.twin_non_finite else non_finite(actual)
            is_new = their_kind not in (None, kind) and kind != "NaN"
            if (is_new or not mark.differs) and (text := self._tolerance.mismatch(expected, actual)):
                mark.differs = mark.differs or symptom(sample, text)
                if is_new:
                    self.twin_non_finite = symptom(sample, f"holds {their_kind} in the twin")
        if port in self._outputs:
            self.output_error += Gap.between(seen.expected, seen.actual)
        if self.rounding:
            mark.relative = Gap.between(seen.expected, seen.actual, masks=False).relative
            if (seen.local or self._inherits_nothing(port)) and (found := self.rounding.fault(seen)):
                mark.own_fault = symptom(*found)

    def _inherits_nothing(self, port: Port) -> bool:
        assert self._twin
        return not any(each in self._marks and self._marks[each].differs for each in self._twin.seen_before(port.node))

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
