"""Which node of a segment to name, once an experiment has convicted the segment."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from graphtools.comparing.precision import precision_of
from graphtools.comparing.setting import Outcome, Setting
from graphtools.comparing.sweep import Sweep
from graphtools.comparing.twin import Twin
from graphtools.errors import listing
from graphtools.model import Node, Port
from graphtools.model.ports import tensor_name
from graphtools.runtime import CannotRun
from graphtools.runtime.evaluation import Evaluation
from graphtools.slicing.node_sets import SOURCES, output_ports
from graphtools.vocabulary.carriers import CARRIERS


class Culprit(NamedTuple):
    """`name` is None if nothing singles one node out. `detail` is given for what only the twin has."""

    name: str | None
    detail: str = ""


def culprit_in(setting: Setting, sweep: Sweep, anchor: Port, shown: Outcome) -> Culprit:
    """`shown` is the outcome of the experiment that convicted the anchor's segment."""
    twin = sweep.twin
    assert twin
    if found := _overflowing_cast(twin, sweep, anchor):
        return found
    added = _added_nodes(twin, anchor)
    can_retry = shown.failure and not shown.is_timed_out and not twin.is_runtime
    failing = _first_to_fail(setting, twin, anchor) if can_retry and len(added) != 1 else None
    if failing and not _does_the_models_work(twin, anchor, failing):
        added = [failing]
    if len(added) == 1:
        beside = twin.working_nodes(anchor)[-1].name
        return Culprit(added[0].name, f"only the twin has this {added[0].type}, beside {beside!r}")
    if added:
        return Culprit(None, f"only the twin has {listing(node.name for node in added)}")
    if further := _further_work(twin, anchor):
        return Culprit(None, f"the twin does more here, with {listing(node.name for node in further)}")
    return Culprit(_main_node(twin, anchor))


def _their_nodes(twin: Twin, anchor: Port) -> list[Node]:
    return [twin.graph.nodes[position] for position in twin.their_segment(anchor)]


def _overflowing_cast(twin: Twin, sweep: Sweep, anchor: Port) -> Culprit | None:
    """If only Casts set the twin's segment apart: the one that a value is too large for."""
    for node in _their_nodes(twin, anchor):
        source = twin.standing_for.get(node.inputs[0]) if node.type == "Cast" and node.inputs[0] else None
        is_lost = source and sweep.rows[source].range.overflows_float16 and _narrows(twin, node)
        if source and is_lost and twin.is_copy(anchor, bypass=_past_an_added_cast):
            tensor = tensor_name(twin.model, source)
            return Culprit(node.name, f"the twin's own Cast after {source.node!r} cannot hold {tensor!r}")
    return None


def _narrows(twin: Twin, cast: Node) -> bool:
    return cast.name not in twin.model.positions and precision_of(twin.graph, [cast]).name == "float16"


def _past_an_added_cast(own: Node, theirs: Node) -> Port | None:
    return theirs.inputs[0] if theirs.type == "Cast" and own.type != "Cast" else None


def _computes(node: Node) -> bool:
    """A Cast to whole numbers does not only carry a value."""
    if node.type == "Cast":
        return "float" not in (node.output_desc(0).dtype or "float")
    return node.type not in SOURCES and node.type not in CARRIERS


def _new_nodes(twin: Twin, anchor: Port) -> list[Node]:
    """Those that were added, and also the model's own if they were renamed."""
    return [node for node in _their_nodes(twin, anchor) if node.name not in twin.model.positions and _computes(node)]


def _added_nodes(twin: Twin, anchor: Port) -> list[Node]:
    """The nodes that the twin has put among those of a segment, if all else in it is the same."""
    new = _new_nodes(twin, anchor)
    first_inputs = {node.name: node.inputs[0] for node in new if node.inputs}

    def passed_over(taken_as_added: Mapping[str, Port | None]) -> set[str]:
        passed = set()

        def bypass(own: Node, node: Node) -> Port | None:
            source = taken_as_added.get(node.name) or (first_inputs.get(node.name) if node.type != own.type else None)
            if source:
                passed.add(node.name)
            return source or _past_an_added_cast(own, node)

        return passed if twin.is_copy(anchor, bypass=bypass, may_round=True) else set()

    # A node of the expected type may be one more of its kind, and any operand may be the one that was passed on before.
    guesses = [{}, first_inputs, *({node.name: port} for node in new for port in node.inputs)]
    added = next(filter(None, map(passed_over, guesses)), set())
    return _by_own_names(twin, anchor, [node for node in new if node.name in added])


def _further_work(twin: Twin, anchor: Port) -> list[Node]:
    """The twin's surplus, if it has all the model's operators too. Then the fault may be in either."""
    own = Counter(node.type for node in map(twin.model.nodes.__getitem__, twin.own_segment(anchor)) if _computes(node))
    theirs = Counter(node.type for node in _their_nodes(twin, anchor) if _computes(node))
    if not Counter(node.type for node in twin.working_nodes(anchor) if node.type not in CARRIERS) <= theirs:
        return []
    surplus = theirs - own
    return _by_own_names(twin, anchor, [node for node in _new_nodes(twin, anchor) if node.type in surplus])


def _by_own_names(twin: Twin, anchor: Port, added: list[Node]) -> list[Node]:
    """A last node with no name goes by that of its result, and in the model's terms that is the node before it."""
    last = twin.anchors[anchor].node
    return [] if any(node.name == last and node.extras.get("onnx.name") == "" for node in added) else added


def _first_to_fail(setting: Setting, twin: Twin, anchor: Port) -> Node | None:
    """The node of the twin's segment that cannot run, found by running one after another."""
    theirs, positions = Evaluation(twin.side, twin.feeds(setting.samples)), twin.graph.positions
    try:
        theirs.compute([twin.anchors[port] for port in twin.anchors_before(anchor)])
    except CannotRun:
        return None
    for node in (each for each in _their_nodes(twin, anchor) if each.type not in SOURCES):
        try:
            theirs.compute(output_ports(twin.graph, positions[node.name]))
        except CannotRun:
            return node if node.name in twin.given.positions else None
    return None


def _does_the_models_work(twin: Twin, anchor: Port, node: Node) -> bool:
    return any(_lives_on(own, node) or node.type.endswith(own.type) for own in twin.working_nodes(anchor))


def _lives_on(own: Node, theirs: Node) -> bool:
    return own.name == theirs.name.removesuffix("_quant")


def _main_node(twin: Twin, anchor: Port) -> str | None:
    """Of nodes that were fused, the one whose name or type lives on, as in `conv_quant` or FusedConv. Else the last.

    If several live on, they were not fused, and any of them may be the one.
    """
    own, theirs = twin.working_nodes(anchor), _their_nodes(twin, anchor)
    if named := [node.name for node in own if any(_lives_on(node, each) for each in theirs)]:
        return named[0] if len(named) == 1 else named[-1] if twin.is_runtime else None
    kinds = {node.type for node in theirs} - SOURCES
    by_type = (node for node in own if len(kinds) == 1 and any(kind.endswith(node.type) for kind in kinds))
    return next(by_type, own[-1]).name
