"""Find where a device's error jumps.

A dump cannot be run again. But the model's nodes can be fed what the device's were, and the difference between the two
results is that node's own, local error. The largest are then put into the model, one at a time, to see the outputs.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy

from graphtools.comparing.blame import Blame
from graphtools.comparing.figures import Gap
from graphtools.comparing.local import saturated, severed
from graphtools.comparing.pairing import looking_back
from graphtools.comparing.recorded.judging import Verdict, forgiving_gap, recorded_value
from graphtools.comparing.recorded.pairing import Pair
from graphtools.comparing.tolerance import is_float
from graphtools.comparing.twin import segment
from graphtools.model import Descriptor, Graph, Port, reads
from graphtools.model.ports import tensor_name
from graphtools.runtime import CannotRun, Runner
from graphtools.runtime.evaluation import Evaluation
from graphtools.slicing.node_sets import in_order
from graphtools.vocabulary import ops

_MOST_TRIED, _BYTES_A_RUN, _NODES_A_RUN = 6, 2**25, 500


@dataclass(frozen=True, eq=False)
class Jump:
    """What one of the device's nodes added to a tensor's error: the one that made it, or one that converted it."""

    port: Port
    pair: Pair
    local: Gap
    relative: float
    """As verdicts go by it."""
    is_conversion: bool


class DeviceErrors:
    """`verdicts` has each tensor's recordings in the order in which the device met them."""

    def __init__(self, own: Evaluation, verdicts: Mapping[Port, Sequence[Verdict]]) -> None:
        self._own, self._model, self._verdicts = own, own.graph, verdicts
        self._made = [port for port in verdicts if self._model.node(port.node).type != ops.DATA]
        found: dict[tuple[Port, int], Jump] = {}
        for ports in self._stretches():
            for port, value in self._locally(ports).items():
                found[port, 0] = self._jump(port, 0, value)
        for port, recorded in verdicts.items():
            if port not in self._made and not recorded[0].is_as_given:
                found[port, 0] = self._jump(port, 0, own.samples[0][tensor_name(self._model, port)])
            found |= {(port, n): self._jump(port, n, self._value(port, n - 1)) for n in range(1, len(recorded))}
        order = {port: number for number, port in enumerate(verdicts)}
        self.jumps = [found[key] for key in sorted(found, key=lambda key: (order[key[0]], key[1]))]

    def _value(self, port: Port, number: int) -> Any:
        verdict = self._verdicts[port][number]
        return recorded_value(verdict.pair, verdict.shape)

    def _jump(self, port: Port, number: int, before: Any) -> Jump:
        value, pair = self._value(port, number), self._verdicts[port][number].pair
        is_conversion = bool(number) or self._model.node(port.node).type == ops.DATA
        return Jump(port, pair, Gap.between(before, value), forgiving_gap(before, value).relative, is_conversion)

    def _stretches(self) -> Iterator[list[Port]]:
        stretch, size = list[Port](), 0
        for port in self._made:
            stretch.append(port)
            if (size := size + 4 * math.prod(self._verdicts[port][0].shape)) > _BYTES_A_RUN or len(
                stretch
            ) > _NODES_A_RUN:
                yield stretch
                stretch, size = [], 0
        yield stretch

    def _locally(self, ports: list[Port]) -> dict[Port, Any]:
        """What the model's nodes make of the device's values. One is left out if they cannot take those."""
        model, own = self._model, self._own
        if not ports:
            return {}
        members = {position for port in ports for position in segment(model, port, self._verdicts)}
        read = {
            port for position in members for port in reads(model.nodes[position]) if port in self._verdicts and port
        }
        given = {port: saturated(self._value(port, -1), own.dtype(port)) for port in read}

        def describe(port: Port) -> Descriptor:
            return Descriptor(tensor_name(model, port), own.dtype(port), given[port].shape if port in given else None)

        part, names = severed(model, members, read, ports, describe)
        inputs = {tensor_name(model, Port(model.nodes[p].name)) for p in members if model.nodes[p].type == ops.DATA}
        feeds = {name: value for name, value in own.samples[0].items() if name in inputs}
        feeds |= {name: given[port] for port, name in names.items()}
        try:
            with Runner(own.side.part(part), keep_shapes=False) as runner:
                values = runner.run(feeds)
        except CannotRun:
            half = len(ports) // 2
            return self._locally(ports[:half]) | self._locally(ports[half:]) if half else {}
        return {port: values[tensor_name(model, port)] for port in ports}

    def blame(self, ends: Sequence[Port], fault_in: Callable[[Any, Any], str | None]) -> tuple[Blame, Pair] | None:
        """The node whose own error alone makes the `ends` wrong, or else does most to them."""
        for jump in self.jumps:
            is_stuck = any(each.pair is jump.pair and each.is_saturated for each in self._verdicts[jump.port])
            if is_stuck or jump.local.misfit:
                return self._named(jump, "What it was given has no such fault."), jump.pair
        largest = sorted((each for each in self.jumps if each.relative), key=lambda each: -each.relative)[:_MOST_TRIED]
        harms = {}
        for jump in (each for each in self.jumps if each in largest):
            pairs = self._with_error_of(jump, ends)
            harms[jump] = max((forgiving_gap(*pair) for pair in pairs), key=lambda gap: gap.relative, default=Gap())
            if any(fault_in(*pair) for pair in pairs):
                return self._named(jump, f"With only its error in the model, the result {harms[jump]}."), jump.pair
        if not (ranked := sorted(harms, key=lambda jump: -harms[jump].relative)):
            return None
        first, *others = ranked
        if not others or harms[first].relative > 2 * harms[others[0]].relative:
            proof = f"With only its error in the model, the result {harms[first]}: over twice what any other does."
            return self._named(first, proof), first.pair
        names = tuple(dict.fromkeys(jump.port.node for jump in harms))
        return Blame(names, detail="the error builds up, and no node's own makes the result wrong"), first.pair

    def _with_error_of(self, jump: Jump, ends: Sequence[Port]) -> list[tuple[Any, Any]]:
        """The ends as the model gives them, each beside its value if this node alone erred as the device's did."""
        port, number = jump.port, next(n for n, each in enumerate(self._verdicts[jump.port]) if each.pair is jump.pair)
        clean, spoilt = Evaluation(self._own.side, self._own.samples), Evaluation(self._own.side, self._own.samples)
        try:
            expected = clean.compute([port, *ends])
            value, right = self._value(port, number), expected[port][0]
            before = (
                self._value(port, number - 1)
                if number
                else right
                if jump.is_conversion
                else self._locally([port])[port]
            )
            if is_float(right) and right.shape == value.shape:
                with numpy.errstate(all="ignore"):
                    error = numpy.nan_to_num(
                        value.astype("float64") - before.astype("float64"), nan=0, posinf=0, neginf=0
                    )
                value = right + error
            spoilt.override(port, [value], clean.dtype(port))
            actual = spoilt.compute(ends)
        except CannotRun:
            return []
        return [(expected[end][0], actual[end][0]) for end in ends]

    def _named(self, jump: Jump, proof: str) -> Blame:
        model, port, pair = self._model, jump.port, jump.pair
        verdict = next(each for each in self._verdicts[port] if each.pair is pair)
        text = f"{tensor_name(model, port)!r} {verdict.fault if verdict.is_saturated else jump.local}"
        if jump.is_conversion:
            how = "reads" if pair.recording.is_input else "converts"
            return Blame(
                (port.node,),
                port.node,
                proof,
                f"it is right when it is made, but as the device's {pair.node!r} {how} it, {text}",
            )
        unseen = [model.nodes[p].name for p in in_order(model, looking_back(model, port.node, self._verdicts)[0])]
        whose = f"the device's {pair.node!r}" if pair.node and not pair.recording.is_input else "the device"
        return Blame((*unseen, port.node), port.node, proof, f"beside the model fed the same values, in {whose} {text}")


def last_recorded(model: Graph, recorded: Sequence[Port], outputs: Sequence[Port]) -> list[Port]:
    """The outputs that were recorded, and for each other one, the nearest recorded tensors before it."""
    known = set(recorded)
    ends = (
        each for port in outputs for each in ([port] if port in known else looking_back(model, port.node, known)[1])
    )
    return [port for port in dict.fromkeys(ends) if model.node(port.node).type != ops.DATA]
