"""Which node of a segment to name, once an experiment has convicted the segment."""

from collections.abc import Collection
from typing import NamedTuple

from graphtools.comparing.precision import precision_of
from graphtools.comparing.setting import Outcome, Setting
from graphtools.comparing.sweep import Sweep
from graphtools.comparing.twin import Twin, on_the_data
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
    if added := added or _further_work(twin, anchor):
        return Culprit(None, f"only the twin has {listing(node.name for node in added)}")
    return Culprit(_main_node(twin, anchor))


def _their_nodes(twin: Twin, anchor: Port) -> list[Node]:
    return [twin.graph.nodes[position] for position in twin.their_segment(anchor)]


def _overflowing_cast(twin: Twin, sweep: Sweep, anchor: Port) -> Culprit | None:
    """If only Casts set the twin's segment apart: the one that a value is too large for."""
    for node in _their_nodes(twin, anchor):
        source = twin.standing_for.get(node.inputs[0]) if node.type == "Cast" and node.inputs[0] else None
        is_lost = source and sweep.rows[source].range.overflows_float16 and _narrows(twin, node)
        if source and is_lost and twin.is_copy(anchor, skipping=_is_added_cast):
            tensor = tensor_name(twin.model, source)
            return Culprit(node.name, f"the twin's own Cast after {source.node!r} cannot hold {tensor!r}")
    return None


def _narrows(twin: Twin, cast: Node) -> bool:
    return cast.name not in twin.model.positions and precision_of(twin.graph, [cast]).name == "float16"


def _is_added_cast(own: Node, theirs: Node) -> bool:
    return theirs.type == "Cast" and own.type != "Cast"


def _added_nodes(twin: Twin, anchor: Port) -> list[Node]:
    """The nodes that the twin has put among those of a segment, if all else in it is the same."""
    theirs = (node for node in _their_nodes(twin, anchor) if node.type not in SOURCES | CARRIERS)
    new = {node.name: node for node in theirs if node.name not in twin.model.positions}

    def passed_over(taken_as_added: Collection[str]) -> set[str]:
        passed = set()

        def is_added(own: Node, node: Node) -> bool:
            if node.name in new and (node.type != own.type or node.name in taken_as_added):
                passed.add(node.name)
                return True
            return _is_added_cast(own, node)

        return passed if twin.is_copy(anchor, skipping=is_added) else set()

    # A new name on a node of the expected type is either the model's node renamed, or one more of its kind.
    added = next(filter(None, map(passed_over, [(), new, *((name,) for name in new)])), set())
    return _by_own_names(twin, anchor, [node for name, node in new.items() if name in added])


def _further_work(twin: Twin, anchor: Port) -> list[Node]:
    """What the twin computes besides, if it has every one of the model's nodes. The fault may be in either."""
    own = {node.name: node.type for node in twin.working_nodes(anchor)}
    theirs = on_the_data(twin.graph, twin.their_segment(anchor))
    if not own.items() <= {(node.name, node.type) for node in theirs}:
        return []
    further = [node for node in theirs if node.name not in twin.model.positions and node.type not in CARRIERS]
    return _by_own_names(twin, anchor, further)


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
