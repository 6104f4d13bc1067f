"""Subgraphs: which of them never ran, and which node inside one is to blame."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from graphtools.comparing.sweep import Sweep
from graphtools.comparing.twin import Twin
from graphtools.errors import GraphToolsError, StorageError
from graphtools.model import Graph, Scope, scopes
from graphtools.model.ports import tensor_name
from graphtools.runtime.inner import followed_into
from graphtools.runtime.values import Values
from graphtools.vocabulary import ops
from graphtools.vocabulary.carriers import CARRIERS


def entering(model: Graph, scope: Scope, samples: Sequence[Values]) -> Iterator[Values]:
    """What a subgraph is given, for each sample on which it runs. A Loop's body gets its first turn's values."""
    for sample in samples:
        try:
            yield followed_into(model, scope, sample)
        except StorageError:
            raise
        except GraphToolsError:
            continue


def idle_branches(model: Graph, sweep: Sweep, samples: Sequence[Values], differing: set[str]) -> list[Scope]:
    """The branches that no sample took. A nested one or a Loop's body costs runs, so it must be `differing`."""
    idle: list[Scope] = []
    for scope in scopes(model):
        owners = [each.owner for each in scope.lineage if each.owner]
        if (
            not owners
            or any(each in idle for each in scope.lineage)
            or any(o.type not in ("If", "Loop") for o in owners)
        ):
            continue
        if len(owners) == 1 and owners[0].type == "If" and (condition := owners[0].inputs[0]):
            given = {bool(each[name]) for each in samples if (name := tensor_name(model, condition)) in each}
            flags = sweep.rows[condition].flags if condition in sweep.rows else given
            if flags:
                idle += [] if (scope.slot == 0) in flags else [scope]
                continue
        if scope.label in differing and next(entering(model, scope, samples), None) is None:
            idle.append(scope)
    return idle


def differing_subgraphs(twin: Twin, is_narrower: bool) -> set[str]:
    """The labels of the model's subgraphs that hold something which is not the same in the twin.

    A twin of lower precision has other types and weights everywhere, so there only other operators count.
    """
    from graphtools.changes import diff_graphs

    inner = {scope.label: scope for scope in scopes(twin.model) if scope.owner}
    if not inner or twin.is_runtime:
        return set()
    if is_narrower:
        theirs = [_operators(scope.graph) for scope in scopes(twin.given)]
        labels = {label for label, scope in inner.items() if _operators(scope.graph) not in theirs}
    else:
        labels = set()
        for change in diff_graphs(twin.model, twin.given).changes:
            labels |= {node.graph for node in change.a if node.graph}
            labels |= {node.graph for node in change.b if node.graph in inner and node.graph}
            for weight in (node.name for node in change.a if node in change.constants and not node.graph):
                labels |= {label for label, scope in inner.items() if _borrows(scope, weight)}
    return {outer.label for label in labels for outer in inner[label].lineage if outer.owner}


def _borrows(scope: Scope, name: str) -> bool:
    return any(outer.graph.nodes[position].name == name for outer, position, _ in scope.borrowed)


def _operators(graph: Graph) -> Counter[str]:
    return Counter(node.type for node in graph.nodes if node.type not in CARRIERS | ops.CONSTANTS)


def subgraph_pairs(twin: Twin, owner: str, twin_nodes: Sequence[str]) -> Iterator[tuple[Scope, Scope]]:
    """Each subgraph of a node of the model, with that of the like node among these of the twin."""
    kind = twin.model.node(owner).type
    with suppress(ValueError):
        [other] = [name for name in twin_nodes if twin.given.node(name).type == kind]
        own, theirs = (
            [scope for scope in scopes(graph) if scope.owner is graph.node(name)]
            for graph, name in ((twin.model, owner), (twin.given, other))
        )
        yield from zip(own, theirs, strict=False)
