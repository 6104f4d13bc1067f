"""Tell the rounding that a twin of lower precision is bound to have from a node that does something else.

No bound fits every operator: a Softmax or a subtraction can magnify rounding a thousandfold. So it is measured. The
twin's segment runs once more with its inputs and weights disturbed by as much as rounding disturbs them. An error far
above what that causes is not rounding.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy

from graphtools.comparing.figures import Gap
from graphtools.comparing.local import local_values
from graphtools.comparing.near_ties import are_near_ties
from graphtools.comparing.precision import HALVES, Precision, precision_of
from graphtools.comparing.quantised import grid_of, quantised_source
from graphtools.comparing.tolerance import is_float, weight_array, with_masks_alike
from graphtools.comparing.twin import Twin
from graphtools.comparing.weight_scales import wrongly_scaled
from graphtools.model import Node, Port, Tensor, reads
from graphtools.model.ports import readers
from graphtools.runtime.evaluation import Evaluation
from graphtools.runtime.ranges import Range
from graphtools.vocabulary import ops
from graphtools.vocabulary.quantised import INTEGER_OPS, QUANTISED, WEIGHT_ONLY

MARGIN = 4
"""How many times the measured effect of rounding an error must be, to be something else."""
_ONE_IN_24 = round(256 / 24)
"""Of the values of a random byte."""
_MOST_ROOM = 8
"""Calibration leaves room, but a range so many times that of the values is itself the fault."""


class Unexplained(NamedTuple):
    """The `anchors` whose local values rounding does not explain."""

    anchors: set[Port]
    coarse: set[Port]
    """Those of them that only lose to a quantiser of far too wide a range."""
    saturating: set[Port]
    """Others, which only this processor gets wrong."""


def beyond_rounding(
    twin: Twin,
    own: Evaluation,
    theirs: Evaluation,
    results: Mapping[Port, tuple[Precision, list[Any], list[Any]]],
) -> Unexplained:
    """Each anchor comes with its expected and its local values."""
    gaps = {port: _error(twin, port, wanted, got) for port, (_, wanted, got) in results.items()}
    doubted = [port for port, gap in gaps.items() if gap.relative > results[port][0].plain_rounding]
    found = {port for port, gap in gaps.items() if gap.misfit}
    found |= wrongly_scaled(twin, own, theirs, gaps)
    steps = {port: step for port in results if (step := _shared_step(twin, port))}
    found |= {port for port, step in steps.items() if gaps[port].largest > 1.5 * step}
    tied = {port for port in doubted if are_near_ties(own, port, *results[port][1:], results[port][0])}
    doubted = [port for port in doubted if port not in found and port not in steps and port not in tied]
    random = numpy.random.default_rng(0)
    disturbance = partial(_disturbed_value, twin, random), partial(_disturbed_weight, twin, random)
    again = local_values(twin, own, theirs, doubted, disturbance)
    allowed, coarse = {}, set()
    for port in (each for each in doubted if each in again):
        (_, wanted, got), error = results[port], gaps[port]
        if (moved := Gap.between(got, again[port])).misfit:
            continue
        steps_noise, share = _of_the_steps(twin, port, error.count, wanted)
        noise = MARGIN**2 * (moved.noise + steps_noise + _lost_at_the_inputs(twin, own, port, error.signal))
        if error.noise > noise:
            allowed[port] = noise
        elif share < 1 / _MOST_ROOM and error.noise > MARGIN**2 * steps_noise * (_MOST_ROOM * share) ** 2:
            coarse.add(port)
    # Without VNNI, x86 sums products of signed weights in 16 bits, which saturate. Unsigned ones hold the same values.
    signed = [port for port in allowed if any(_is_signed(twin.graph.nodes[p]) for p in twin.their_segment(port))]
    exact = local_values(twin, own, theirs, [] if twin.is_runtime else signed, (lambda port, value: value, _unsigned))
    saturating = {p for p, got in exact.items() if _error(twin, p, results[p][1], got).noise <= allowed[p]}
    return Unexplained(found | coarse | (allowed.keys() - saturating), coarse, saturating)


def _is_signed(node: Node) -> bool:
    return isinstance(value := node.attrs.get("value"), Tensor) and value.descriptor.dtype == "int8"


def _unsigned(node: Node) -> Node:
    if node.type not in ops.CONSTANTS or not _is_signed(node):
        return node
    shifted = (weight_array(node.attrs["value"]).astype("int16") + 128).astype("uint8")
    return replace(node, attrs={**node.attrs, "value": Tensor.from_numpy(shifted)})


def _error(twin: Twin, anchor: Port, wanted: list[Any], got: list[Any]) -> Gap:
    """But for what the twin is known to clip: a mask, and all beyond the range of its quantiser."""
    if (grid := grid_of(twin.graph, twin.anchors[anchor])) and all(map(is_float, wanted)):
        wanted = [each.clip(*grid[:2]) for each in wanted]
    return Gap.between(wanted, with_masks_alike(wanted, got))


def _shared_step(twin: Twin, anchor: Port) -> float | None:
    """Where two runtimes round to the same steps, rounding can make them differ by one."""
    if not twin.is_runtime:
        return None
    grid = grid_of(twin.model, anchor) if quantised_source(twin.model, anchor) else None
    return grid[2] if grid else 1 if twin.model.node(anchor.node).type in INTEGER_OPS else None


def _of_the_steps(twin: Twin, anchor: Port, count: int, wanted: list[Any]) -> tuple[float, float]:
    """The noise from the steps of the result's quantiser, and the share of its range that the values fill."""
    if not (grid := grid_of(twin.graph, twin.anchors[anchor])) or not grid[2]:
        return 0, 1
    seen = Range.of(wanted)
    return count * grid[2] ** 2 / 12, (max(seen.max or 0, 0) - min(seen.min or 0, 0)) / abs(grid[1] - grid[0])


def _lost_at_the_inputs(twin: Twin, own: Evaluation, anchor: Port, signal: float) -> float:
    """The noise from the ranges of the inputs' quantisers, which no disturbance would show."""
    graph, noise = twin.graph, 0.0
    inputs = {theirs: port for port, theirs in twin.counterparts.items() if graph.node(theirs.node).type == ops.DATA}
    for port in {each for p in twin.their_segment(anchor) for each in reads(graph.nodes[p]) if each}:
        if (source := twin.standing_for.get(port) or inputs.get(port)) and (grid := grid_of(graph, port, as_read=True)):
            values = own.compute([source])[source]
            noise += signal * Gap.between(values, [_on_grid(each, grid) for each in values]).relative ** 2
    return noise


def _on_grid(value: Any, grid: tuple[float, float, float]) -> Any:
    low, high, step = grid
    with numpy.errstate(all="ignore"):
        return numpy.round(value.astype("float64").clip(low, high) / step) * step if is_float(value) else value


def _disturbed_value(twin: Twin, random: numpy.random.Generator, port: Port, value: Any) -> Any:
    """By half a step of the quantiser that reads it, or by a last bit if it is of 16 bits."""
    if not is_float(value) or not value.size:
        return value
    quantising = [node for node, _ in readers(twin.graph, port) if node.type in QUANTISED]
    with numpy.errstate(all="ignore"):
        if grid := grid_of(twin.graph, port, as_read=True):
            step = grid[2]
        elif quantising:
            step = (float(value.max(initial=0)) - float(value.min(initial=0))) / 2 ** precision_of(
                twin.graph, quantising
            ).bits
        else:
            is_narrowed = any(precision_of(twin.graph, [node]).is_half for node, _ in readers(twin.graph, port))
            return _last_bit_moved(
                random, value, HALVES.get(value.dtype.name, HALVES["float16"] if is_narrowed else None)
            )
        return (value + step * (random.random(value.shape, "float32") - 0.5)).astype(value.dtype)


def _last_bit_moved(random: numpy.random.Generator, value: Any, precision: Precision | None) -> Any:
    if not precision:
        return value
    factors = 1 + 2.0 ** (1 - precision.bits) * (2 * random.random(value.shape, "float32") - 1)
    moved = (value.astype("float32") * factors).astype(value.dtype)
    return numpy.where(numpy.isfinite(moved), moved, value)


def _disturbed_weight(twin: Twin, random: numpy.random.Generator, node: Node) -> Node:
    """A single number is left alone: it may be an exponent, a scale or a zero point."""
    tensor = node.attrs.get("value") if node.type in ops.CONSTANTS else None
    if not isinstance(tensor, Tensor) or tensor.descriptor.elements in (None, 0, 1):
        return node
    dtype = tensor.descriptor.dtype or ""
    is_operand = len(tensor.descriptor.shape or ()) > 1 or any(not n for _, n in readers(twin.graph, Port(node.name)))
    if dtype in HALVES:
        moved = _last_bit_moved(random, weight_array(tensor), HALVES[dtype])
    elif dtype in ("int8", "uint8", "int16", "uint16") and is_operand:
        weight, limits = weight_array(tensor), numpy.iinfo(dtype)
        packing = [each for each, _ in readers(twin.graph, Port(node.name)) if each.type in WEIGHT_ONLY]
        if dtype == "uint8" and (bits := precision_of(twin.graph, packing).bits) < limits.bits:
            most = 2**bits - 1
            moved = sum(_stepped(random, (weight >> at) & most, 0, most) << at for at in range(0, limits.bits, bits))
        else:
            moved = _stepped(random, weight, limits.min, limits.max)
    else:
        return node
    return replace(node, attrs={**node.attrs, "value": Tensor.from_numpy(moved.astype(dtype))})


def _stepped(random: numpy.random.Generator, integers: Any, least: int, most: int) -> Any:
    """One in twelve moves by a step, which is as much noise as rounding made."""
    dice = numpy.frombuffer(random.bytes(integers.size), "uint8").reshape(integers.shape)
    up, down = dice < _ONE_IN_24, dice > 255 - _ONE_IN_24
    return integers + (up & (integers < most)) - (down & (integers > least))
