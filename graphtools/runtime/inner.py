"""The real values inside a model: of any tensor, and of what a subgraph is given."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

import numpy

from graphtools.errors import GraphToolsError, did_you_mean
from graphtools.formats.data.arrays import gathered
from graphtools.model import Descriptor, Graph, Port, Scope, find_scope
from graphtools.model.arguments import checks_graphs
from graphtools.model.ports import graph_inputs, tensor_name
from graphtools.navigation.names import tensor_makers
from graphtools.runtime.feeds import feeds_to_try, fit_feeds
from graphtools.runtime.runner import CannotRun, Runner
from graphtools.runtime.samples import first_runs
from graphtools.runtime.values import Values
from graphtools.runtime.worker import TimedOut
from graphtools.slicing import cut_target
from graphtools.slicing.node_sets import needed, region_of
from graphtools.slicing.selection import named_ports


@checks_graphs
def tensor_values(graph: Graph, names: str | Iterable[str], feeds: Mapping[str, Any] | None = None) -> Values:
    """Run an ONNX model as far as these tensors, and return them by name. A node's name stands for all its outputs.

    Without `feeds`, the inputs are seeded. Raises `CannotRun`.

    >>> from graphtools import load_sample
    >>> list(tensor_values(load_sample("text_classifier"), "ids"))
    ['ids']
    """
    if not graph.traits.can_run:
        raise CannotRun("only an ONNX model can be run.")
    wanted = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    if wrong := [name for name in wanted if not isinstance(name, str)]:
        raise GraphToolsError(f"tensor_values takes the names of tensors or nodes as text, not {wrong[0]!r:.60}.")
    ports = [port for name in wanted for port in _ports_named(graph, str(name))]
    if feeds is None:
        return seeded_values_at(graph, find_scope(graph, None), ports)
    return values_at(graph, ports, fit_feeds(graph, feeds))


def _ports_named(graph: Graph, name: str) -> list[Port]:
    makers = tensor_makers(graph)
    if name not in makers and name not in graph.positions:
        hint = did_you_mean(name, [*makers, *graph.positions])
        raise GraphToolsError(f"no tensor or node outside the subgraphs is named {name!r}.{hint}")
    return named_ports(graph, name)


def values_at(graph: Graph, ports: Sequence[Port], feeds: Values) -> Values:
    """The values of these outputs, by tensor name. Only the nodes that compute them run. Raises `CannotRun`."""
    names = {port: tensor_name(graph, port) for port in ports}
    values = {name: feeds[name] for name in names.values() if name in feeds}
    if wanted := [port for port, name in names.items() if name not in values]:
        part = region_of(graph, needed(graph, wanted, ()), wanted, lambda port: Descriptor(names[port])).build()
        with Runner(part, keep_shapes=False) as runner:
            values |= runner.run({name: feeds[name] for name in graph_inputs(part) if name in feeds})
    return {name: values[name] for name in names.values()}


def seeded_values_at(
    root: Graph, scope: Scope, ports: Sequence[Port], sizes: Mapping[str, int] | None = None
) -> Values:
    """The same, on the first seeded inputs on which the model runs that far."""
    [(_, values)] = first_runs(_AsFarAs(root, scope, ports), feeds_to_try(root, sizes=sizes), 1)
    return values


class _AsFarAs(NamedTuple):
    """Runs a model as far as some outputs in one of its scopes."""

    root: Graph
    scope: Scope
    ports: Sequence[Port]

    def run(self, feeds: Mapping[str, Any]) -> Values:
        try:
            return values_at(
                cut_target(self.root, self.scope), self.ports, followed_into(self.root, self.scope, {**feeds})
            )
        except TimedOut:
            raise
        except GraphToolsError as error:
            raise CannotRun(f"seeded inputs do not get that far: {error}") from error


def seeded_subgraph_feeds(root: Graph, scope: Scope, seed: int) -> Iterator[Values]:
    """What a subgraph is given, for each set of seeded inputs on which the model runs it."""
    with suppress(CannotRun):
        for feeds in feeds_to_try(root, seed=seed):
            with suppress(GraphToolsError):
                yield followed_into(root, scope, feeds)


@checks_graphs
def subgraph_feeds(root: Graph, scope: Scope, feeds: Mapping[str, Any]) -> Values:
    """Feeds for a subgraph that is cut as a graph of its own: its own as they are, or else worked out from the model's.

    The model runs as far as the subgraph. It must take that branch; the body of a Loop gets its first turn's values.

    >>> from graphtools import load_sample
    >>> from graphtools.model import find_scope
    >>> model = load_sample("text_classifier")
    >>> list(subgraph_feeds(model, find_scope(model, None), {"ids": numpy.ones((1, 2), "int64")}))
    ['ids']
    """
    target = cut_target(root, scope)
    own, outermost = graph_inputs(target), graph_inputs(root)
    given = gathered(feeds, {name for name in (*own, *outermost) if f"{name}[0]" in feeds}).keys()
    is_complete = all(name in given or "value" in node.attrs for name, node in own.items())
    if not scope.parent or (is_complete and given <= own.keys()) or given & (own.keys() - outermost.keys()):
        return fit_feeds(target, feeds)
    return followed_into(root, scope, fit_feeds(root, feeds))


def followed_into(root: Graph, scope: Scope, values: Values) -> Values:
    """What a subgraph is given when the model runs on these values. It is an error if the subgraph does not run."""
    for outer, inner in pairwise(scope.lineage):
        values = _passed_in(cut_target(root, outer), inner, cut_target(root, inner), values)
    return values


def _passed_in(outer: Graph, scope: Scope, inner: Graph, feeds: Values) -> Values:
    owner = outer.nodes[scope.owner_position]
    if owner.type not in ("If", "Loop"):
        raise GraphToolsError(
            f"the model's inputs cannot be followed into the {owner.type} {owner.name!r}."
            f" Give the inputs of {scope.label!r} itself."
        )
    made = {each.name: Port(node.name, n) for node in outer.nodes for n, each in enumerate(node.outputs)}
    borrowed = [name for name, node in graph_inputs(inner).items() if node.name not in scope.graph.positions]
    values = values_at(outer, [*filter(None, owner.inputs), *(made[name] for name in borrowed)], feeds)
    operands = [values[tensor_name(outer, port)] if port else None for port in owner.inputs]
    if owner.type == "If":
        branches = owner.extras["onnx.subgraphs"]
        is_then = isinstance(branches, list) and branches[scope.slot] == "then_branch"
        is_entered, arguments = bool(numpy.all(operands[0])) == is_then, []
    else:
        is_entered = all(each is None or numpy.all(each > 0) for each in operands[:2])
        arguments = [numpy.array(0, "int64"), numpy.array(True), *operands[2:]]
    if not is_entered:
        raise GraphToolsError(
            f"on the inputs given, {owner.name!r} does not run {scope.label!r}."
            " Give inputs on which it does, or the subgraph's own."
        )
    return dict(zip(graph_inputs(scope.graph), arguments, strict=False)) | {name: values[name] for name in borrowed}
