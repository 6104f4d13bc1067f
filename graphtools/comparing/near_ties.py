"""Judge a twin whose rankings differ from the model's only where scores are nearly tied.

Rounding swaps such neighbours in a TopK, and all that is gathered by its indexes then looks wrecked. So the twin's
choices are valued by the model's scores, and the rest of the twin runs on the model's choices.
"""

from dataclasses import replace
from typing import Any

import numpy

from graphtools.comparing.figures import Gap
from graphtools.comparing.outputs import judge_output
from graphtools.comparing.pairing import graph_outputs
from graphtools.comparing.precision import Precision, reaching
from graphtools.comparing.setting import Outcome, Setting, twin_of
from graphtools.comparing.twin import Twin
from graphtools.errors import listing
from graphtools.model import Node, Port, topology
from graphtools.model.ports import tensor_name
from graphtools.runtime import CannotRun, Side
from graphtools.runtime.evaluation import Evaluation
from graphtools.slicing.node_sets import needed, output_ports

_INDEXES = {"TopK": 1, "ArgMax": 0, "ArgMin": 0}
"""The operators that choose by score, and the output that holds the choice."""


def forgiving_near_ties(setting: Setting, side: Side, outcome: Outcome) -> Outcome:
    """The outcome of the twin, or of a mix of it, in `side`, without the damage and doubts that near ties explain."""
    twin, flagged = setting.twin, [each for each in outcome.outputs if each.damage or each.doubt]
    could_be_ties = flagged and all(each.precision.is_narrow and not each.gap.misfit for each in flagged)
    if not (twin and could_be_ties and topology(twin.model).of_type(_INDEXES)):
        return outcome
    twin = replace(twin, side=side.part(twin.graph)) if side.graph is twin.given else twin_of(setting.model, side)
    setting, choices = replace(setting, twin=twin), _choices(twin)
    try:
        rest = _in_parts(setting, choices, on_the_models_picks=True) if choices else None
        if not rest or any(each.damage or each.doubt for each in rest.outputs):
            return outcome
        # An optimiser may fuse the parts in other ways than the whole, which could hide its fault.
        if not side.runtime.is_plain and _in_parts(setting, choices, on_the_models_picks=False) != outcome:
            return outcome
    except CannotRun:
        return outcome
    names = listing((choice.node for choice in choices), 3)
    return Outcome(
        tuple(replace(each, damage=None, doubt=None) for each in outcome.outputs),
        near_ties=f"Near ties reshuffle what {names} picks. With the model's picks, {rest}.",
    )


def without_reshuffling(setting: Setting, side: Side) -> Outcome | None:
    """The outputs of `side` on the model's picks, if it chooses, and differs in that only by near ties."""
    if not (setting.twin and (choices := _choices(setting.twin))):
        return None
    twin = replace(setting.twin, side=side)
    try:
        return _in_parts(replace(setting, twin=twin), choices, on_the_models_picks=True)
    except CannotRun:
        return None


def _in_parts(setting: Setting, choices: list[Port], *, on_the_models_picks: bool) -> Outcome | None:
    """Run the twin from one choice to the next. None if one of them is more than a matter of near ties."""
    twin, samples = setting.twin, setting.samples
    assert twin
    own, theirs = Evaluation(setting.model, samples), Evaluation(twin.side, twin.feeds(samples))
    for choice in choices:
        if not _is_as_good(setting, own, theirs, choice):
            return None
        if on_the_models_picks:
            chosen = twin.counterparts[choice]
            theirs.override(chosen, own.compute([choice])[choice], theirs.dtype(chosen))
    outputs = {tensor_name(twin.model, port): twin.counterparts[port] for port in graph_outputs(twin.model)}
    values = theirs.compute(list(outputs.values()))
    return setting.judge([{name: values[p][n] for name, p in outputs.items()} for n in range(len(samples))])


def _choices(twin: Twin) -> list[Port]:
    """In running order: the indexes that both sides choose, and on which an output depends."""
    model, felt = twin.model, needed(twin.model, graph_outputs(twin.model), ())
    return [
        port
        for port, theirs in twin.anchors.items()
        if _INDEXES.get(kind := model.node(port.node).type) == port.number == theirs.number
        and twin.graph.node(theirs.node).type == kind
        and model.positions[port.node] in felt
    ]


def _is_as_good(setting: Setting, own: Evaluation, theirs: Evaluation, choice: Port) -> bool:
    """Whether the twin's scores are sound, and its picks differ from the model's only by near ties."""
    twin = setting.twin
    assert twin
    node, other = own.graph.node(choice.node), theirs.graph.node(twin.counterparts[choice].node)
    (scores, picks), (their_scores, their_picks) = _scored(own, node), _scored(theirs, other)
    precision = reaching(theirs.graph)[theirs.graph.positions[other.name]]
    found = judge_output(node.name, scores, their_scores, precision, setting.tolerance)
    if found.damage or found.doubt or not are_near_ties(own, choice, picks, their_picks, precision):
        return False
    # Picks that are right by the twin's own scores lose at most twice the largest error in a score.
    return _loss(node, scores, picks, their_picks).largest <= 2 * found.gap.largest * (1 + setting.tolerance.rtol)


def are_near_ties(own: Evaluation, port: Port, picks: list[Any], their_picks: list[Any], precision: Precision) -> bool:
    """Whether the model's tensor holds a choice, and the other picks score as high as its own, but for rounding."""
    node = own.graph.node(port.node)
    if _INDEXES.get(node.type) != port.number or not (source := node.inputs[0]):
        return False
    scores, axis = own.compute([source])[source], _axis(node)
    fit = (((b >= 0) & (b < a.shape[axis])).all() for a, b in zip(scores, their_picks, strict=True))
    if Gap.between(picks, their_picks).misfit or not all(fit):
        return False
    return _loss(node, scores, picks, their_picks).relative <= precision.plain_rounding


def _loss(node: Node, scores: list[Any], picks: list[Any], their_picks: list[Any]) -> Gap:
    best, got = ([_picked(node, *pair) for pair in zip(scores, each, strict=True)] for each in (picks, their_picks))
    return Gap.between(best, got)


def _scored(side: Evaluation, node: Node) -> tuple[list[Any], list[Any]]:
    """The scores that the node reads and the indexes that it gives. All its outputs are then known to `side`."""
    scores = node.inputs[0]
    assert scores
    values = side.compute([scores, *output_ports(side.graph, side.graph.positions[node.name])])
    return values[scores], values[Port(node.name, _INDEXES[node.type])]


def _axis(node: Node) -> int:
    return axis if isinstance(axis := node.attrs.get("axis"), int) else -1 if node.type == "TopK" else 0


def _picked(node: Node, scores: Any, indexes: Any) -> Any:
    has_axis = indexes.ndim == scores.ndim
    return numpy.take_along_axis(scores, indexes if has_axis else numpy.expand_dims(indexes, _axis(node)), _axis(node))
