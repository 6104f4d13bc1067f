"""The rules of function lists, on a FlowFunc or in a process point."""

from collections.abc import Iterator, Sequence

from graphtools.dataflow import attributes as table
from graphtools.dataflow.pipeline import FLOW_FUNC, input_count
from graphtools.dataflow.rules.values import Place, value_findings
from graphtools.formats.process_points import Function
from graphtools.model import Attrs, Finding, NamedAttrs, Node
from graphtools.model.names import repeated


def streams(node: Node) -> bool:
    return node.type == FLOW_FUNC and any(table.STREAM_INPUT.read(attrs) for _, attrs in _entries(node))


def _entries(node: Node) -> list[tuple[str, Attrs]]:
    """A native file may spell an entry as a plain object with a `name`."""
    return [
        (entry.name, entry.attrs) if isinstance(entry, NamedAttrs) else (str(entry.get("name", "")), entry)
        for entry in table.FUNCTIONS.read(node.attrs)
    ]


def flow_func_findings(node: Node) -> Iterator[Finding]:
    place, entries = Place.of(node), _entries(node)
    if node.attrs.get(table.FUNCTIONS.name, []) == []:
        yield place.finding("function-list", f"has no function in {table.FUNCTIONS.name}.")
    for name, attrs in entries:
        yield from value_findings(attrs, "function", place.part(f"Function {name!r}"))
    functions = [
        Function(name, tuple(table.FUNCTION_INPUTS.read(attrs)), tuple(table.FUNCTION_OUTPUTS.read(attrs)))
        for name, attrs in entries
    ]
    yield from function_findings(functions, input_count(node), len(node.outputs) or None, place)
    for key in repeated(table.INVOKE_KEYS.read(node.attrs)):
        yield place.finding("invoke-key", f"has the invoke key {key!r} more than once.")


def function_findings(
    functions: Sequence[Function], inputs: int | None, outputs: int | None, place: Place
) -> Iterator[Finding]:
    """`inputs` and `outputs` count the process point's ports, where the file tells."""
    for name in repeated(function.name for function in functions):
        yield place.finding("function-list", f"has several functions named {name!r}.")
    taken = [index for function in functions for index in function.in_index]
    written = [index for function in functions for index in function.out_index]
    if len(functions) < 2:
        if taken or written:
            yield place.finding(
                "attribute-unread", "lists ports for its only function; GE never reads them.", "warning"
            )
        return
    for side, indexes, count in (("input", taken, inputs), ("output", written, outputs)):
        for index in dict.fromkeys(indexes):
            if index < 0 or (count is not None and index >= count):
                known = "" if count is None else f" It has {count}, numbered from 0."
                yield place.finding("function-ports", f"gives a function {side} {index}, which it lacks.{known}")
    for index in repeated(taken):
        yield place.finding("function-ports", f"gives input {index} to a function more than once.")
    if not taken:
        yield place.finding("function-ports", "has several functions, and gives none of them an input.")
    elif left := sorted(set(range(inputs or 0)).difference(taken)):
        yield place.finding("function-ports", f"gives input {', '.join(map(str, left[:10]))} to no function.")
