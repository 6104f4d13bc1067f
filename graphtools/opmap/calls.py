"""GE's If, Case, While and calls as TensorFlow's, whose subgraphs are functions."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from graphtools.formats.tensorflow import RESULT
from graphtools.model import AttrValue, Descriptor, DType, Graph, NamedAttrs
from graphtools.opmap.assembly import Assembly
from graphtools.opmap.entries import MappingError
from graphtools.vocabulary import ops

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


def _roles(op_type: str, count: int) -> tuple[str, ...]:
    """The attribute that names each subgraph. Case has one list for all."""
    if op_type in ops.CASE:
        return ()
    for types, roles in ((ops.IF, ("then_branch", "else_branch")), (ops.WHILE, ("cond", "body")), (ops.CALLS, ("f",))):
        if op_type in types and count == len(roles):
            return roles
    raise MappingError(f"TensorFlow has no such operator with {count} subgraphs")
