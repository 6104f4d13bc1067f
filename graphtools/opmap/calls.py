"""GE's If, Case, While and calls as TensorFlow's, whose subgraphs are functions, and back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from graphtools import limits
from graphtools.errors import listing
from graphtools.formats.tensorflow import RESULT
from graphtools.model import AttrValue, Descriptor, DType, Graph, NamedAttrs, Node
from graphtools.model.values import int_attr
from graphtools.opmap.assembly import Assembly
from graphtools.opmap.entries import MappingError, NoCounterpart
from graphtools.vocabulary import ops

_ROLES = ((ops.IF, ("then_branch", "else_branch")), (ops.WHILE, ("cond", "body")), (ops.CALLS, ("f",)))

MakeFunction = Callable[[Graph, Sequence[Descriptor], int], Graph]
"""From a subgraph, its arguments, and the number of the parent's input that is the first of them."""


def convert_call(at: Assembly, make_function: MakeFunction) -> None:
    node = at.node
    roles = _roles(node.type, len(node.subgraphs))
    if absent := [child.name for child in node.subgraphs if child.missing]:
        raise MappingError(f"subgraph {absent[0]!r} is not in the file")
    dtypes = [DType(at.dtype(at.input(number))) for number in range(len(node.inputs))]
    first = int(node.type in ops.IF | ops.CASE)
    arguments = [node.input_desc(number) for number in range(first, len(node.inputs))]
    functions = tuple(make_function(child, arguments, first) for child in node.subgraphs)
    named = [NamedAttrs(function.name) for function in functions]
    attrs: dict[str, AttrValue] = dict(zip(roles, named, strict=True)) if roles else {"branches": named}
    if node.type in ops.WHILE:
        attrs["T"] = dtypes
    else:
        results = [each.attrs["T"] for each in functions[0].nodes if each.type == RESULT and each.inputs]
        attrs |= {"Tin": dtypes[first:], "Tout": results}
    if node.type in ops.IF:
        attrs["Tcond"] = DType(at.dtype(at.input(0)))
    at.node = replace(node, subgraphs=functions)
    at.become(node.type.removeprefix("_"), attrs)


def called_functions(node: Node, functions: Mapping[str, Graph | None]) -> dict[str, list[Graph]]:
    """By the attribute that names them, in GE's order. Empty unless GE has the operator and all can be read."""
    roles = ("branches",) if node.type in ops.CASE else next((r for types, r in _ROLES if node.type in types), ())
    called: dict[str, list[Graph]] = {}
    for role in roles:
        value = node.attrs.get(role)
        for each in value if isinstance(value, list) and value else [value]:
            if not (function := functions.get(each.name) if isinstance(each, NamedAttrs) else None):
                return {}
            called.setdefault(role, []).append(function)
    return called


def count_with_calls(graph: Graph, functions: Mapping[str, Graph | None]) -> int:
    """The nodes that a graph has once each call holds a copy of its function. Refused past the limit of nesting."""
    counts: dict[Graph, int] = {}

    def count(each: Graph, depth: int) -> int:
        if each not in counts:
            limits.check_nesting(depth, f"function {each.name!r}")
            counts[each] = 0  # a function that calls itself is refused later, at its node
            called = (f for node in each.nodes for role in called_functions(node, functions).values() for f in role)
            counts[each] = len(each.nodes) + sum(count(function, depth + 1) for function in called)
        return counts[each]

    return count(graph, 0)


def restore_call(at: Assembly, called: dict[str, list[Graph]], make_subgraph: Callable[[Graph, int], Graph]) -> None:
    first = int(at.node.type in ops.IF | ops.CASE)
    subgraphs: list[Graph] = []
    for role, functions in called.items():
        made = [make_subgraph(function, first) for function in functions]
        at.mark_used(role, f"Now the subgraph {listing(each.name for each in made)}.")
        subgraphs += made
    at.become(at.node.type, {}, subgraphs=tuple(subgraphs))


def with_parent_indexes(node: Node, first_input: int) -> Node:
    """GE ties the borders of a subgraph to the ports of its parent by number."""
    if node.type == ops.DATA and (index := int_attr(node.attrs, "index")) is not None:
        return replace(node, attrs={**node.attrs, ops.PARENT_INDEX: index + first_input})
    if node.type == ops.NET_OUTPUT:
        results = (replace(each, attrs={ops.PARENT_INDEX: number}) for number, each in enumerate(node.input_descs))
        return replace(node, input_descs=tuple(results))
    return node


def _roles(op_type: str, count: int) -> tuple[str, ...]:
    """The attribute that names each subgraph. Case has one list for all."""
    if op_type in ops.CASE:
        return ()
    for types, roles in _ROLES:
        if op_type in types and count == len(roles):
            return roles
    raise NoCounterpart(f"TensorFlow has no such operator with {count} subgraphs")
