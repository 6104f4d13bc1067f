"""The checks that hold for a graph of any format."""

from collections.abc import Iterator
from dataclasses import replace

from graphtools.errors import did_you_mean
from graphtools.model import AttrValue, Descriptor, DType, Finding, Graph, Node, Port, Scope, Tensor
from graphtools.model.dtypes import BITS, UNSIZED, is_known
from graphtools.model.faults import wiring_faults
from graphtools.model.inferred import produced_at, unless_default
from graphtools.model.ports import disagreements
from graphtools.vocabulary import ops


def wiring_findings(root: Graph, scope: Scope) -> Iterator[Finding]:
    graph, findings = scope.graph, list(wiring_faults(root, scope))
    if root.traits.spells_dtypes:
        findings += _unknown_dtypes(graph)
    for node in graph.nodes:
        for number, port in enumerate(node.inputs[: len(node.input_descs)]):
            if port:
                findings += _mismatch(scope, node, number, port)
    if scope.parent is None and graph is not root:
        findings.append(Finding("detached-graph", "note", None, f"No node owns graph {graph.name!r}."))
    return (replace(finding, graph=scope.label) for finding in findings)


def _mismatch(scope: Scope, node: Node, number: int, port: Port) -> Iterator[Finding]:
    if not (found := scope.resolve(port.node)):
        return
    given, expected = produced_at(found[0].graph, port), unless_default(scope.graph, node, node.input_descs[number])
    if not (differing := disagreements(given, expected)):
        return
    message = f"Input {number} of {node.name!r} reads {str(port)!r}, which is {given}, but expects {expected}: "
    if "ge.position" in scope.graph.extras and _is_reshaped(found[0].graph.nodes[found[1]], given, expected):
        message += "the elements are the same, as where the compiler has removed a Reshape."
        yield Finding("descriptor-mismatch", "note", node.name, message, port=number)
    else:
        message += f"they differ in {' and '.join(differing)}."
        yield Finding("descriptor-mismatch", "warning", node.name, message, port=number)


def _is_reshaped(producer: Node, given: Descriptor, expected: Descriptor) -> bool:
    differing = disagreements(given, expected)
    if "dtype" in differing or "shape" not in differing or given.elements is None:
        return False
    if differing == ["shape"] and given.elements == expected.elements:
        return True
    # A flat constant, such as a bias, is read in a device layout that pads it.
    origin = expected.attrs.get("origin_shape")
    is_flat = producer.type in ops.CONSTANTS and len(given.shape or ()) == 1
    return is_flat and isinstance(origin, list) and Descriptor(shape=tuple(origin)).elements == given.elements


def _unknown_dtypes(graph: Graph) -> Iterator[Finding]:
    """One finding for each name, at the first node that uses it."""
    users: dict[str | None, str] = {}
    for node in graph.nodes:
        for dtype in _dtypes_in([*node.outputs, *node.input_descs, *node.attrs.values()]):
            users.setdefault(dtype, node.name)
    for dtype, name in users.items():
        if dtype and not is_known(dtype):
            message = f"{name!r} uses the unknown dtype {dtype!r}.{did_you_mean(dtype, [*BITS, *UNSIZED])}"
            yield Finding("unknown-dtype", "warning", name, message)


def _dtypes_in(values: list[AttrValue]) -> Iterator[str | None]:
    for value in values:
        match value:
            case Descriptor():
                yield value.dtype
            case Tensor():
                yield value.descriptor.dtype
            case DType():
                yield value.name
            case list():
                yield from _dtypes_in(value)
