"""The part of the structural check that stitching cannot see: whether a border tells the truth about its tensors.

Like `structure.py`, it shares nothing with the slicer but the model's classes.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from graphtools.model import Descriptor, Graph, Node, Port

_CONSTANTS = ("Const", "Constant", "FileConstant")


def border_problems(original: Graph, exit_node: Node, entries: Mapping[str, Node], links: Any) -> Iterator[str]:
    """Whether each link's type is the one written on both sides, and one that the graph really knows."""
    written = {repr(node.attrs.get("index")): node.output_desc(0) for node in entries.values()}
    settled: set[str] = set()
    for link in links:
        shape = link.get("shape")
        told = Descriptor(dtype=link.get("dtype"), shape=None if shape is None else tuple(shape))
        tensor = f"{link['producer']}:{link['port']}"
        sent, taken = exit_node.input_desc(link["output_index"]), written.get(repr(link["input_index"]), Descriptor())
        # Where a consumer expects another type than it is given, the Data has that one, unless it is a default.
        readers = (original.node(name).input_desc(n) for name, n in link["consumers"] if name in original.positions)
        is_expected = not _is_default(original, taken, told) and any(not _differ(taken, each) for each in readers)
        if _differ(told, sent):
            yield f"{tensor!r} is {told} in the mapping, but {sent} in the sliced graph"
        if _differ(told, taken) and not is_expected:
            yield f"{tensor!r} is {told} in the mapping, but {taken} in the remaining graph"
        if _is_scalar(told) and (late := _not_inferred(original, link["producer"], settled)):
            yield f"{tensor!r} is called a float32 scalar, but that is GE's default: {late!r} has not been inferred"
        if sent.extras.get("ge.layout") == "NC1HWC0" and sent.layout in ("NCHW", "NHWC") and len(sent.shape or ()) == 5:
            yield f"{tensor!r} has five dimensions, so it is not {sent.layout}"


def _differ(one: Descriptor, other: Descriptor) -> bool:
    if one.dtype and other.dtype and one.dtype != other.dtype:
        return True
    if one.shape is None or other.shape is None:
        return False
    sizes = [(a, b) for a, b in zip(one.shape, other.shape, strict=False) if isinstance(a, int) and isinstance(b, int)]
    return len(one.shape) != len(other.shape) or any(a != b and min(a, b) >= 0 for a, b in sizes)


def _is_scalar(descriptor: Descriptor) -> bool:
    return descriptor.dtype == "float32" and descriptor.shape == ()


def _is_default(graph: Graph, expected: Descriptor, given: Descriptor) -> bool:
    """In a GE graph, whether an input is called a float32 scalar though it is given something else."""
    is_marked = expected.attrs.get("origin_shape_initialized") or expected.extras.get("ge.size")
    is_other = given.dtype not in (None, "float32") or given.elements not in (None, 1)
    return "ge.position" in graph.extras and _is_scalar(expected) and not is_marked and is_other


def _not_inferred(graph: Graph, name: str, settled: set[str]) -> str | None:
    """A node that inference has not reached, among this one and those that pass it scalars."""
    queue = [name] if "ge.position" in graph.extras and name in graph.positions else []
    for node in map(graph.node, queue):
        if any(each.attrs.get("origin_shape_initialized") or each.extras.get("ge.size") for each in node.outputs):
            continue
        for number, port in enumerate(node.inputs):
            if port and port.node in graph.positions:
                given = graph.node(port.node).output_desc(port.number)
                if _is_default(graph, node.input_desc(number), given):
                    return node.name
                if _is_scalar(given) and port.node not in settled:
                    settled.add(port.node)
                    queue.append(port.node)
    return None


def outer_constant_problems(original: Graph, nesting: Sequence[Graph]) -> Iterator[str]:
    """A subgraph that takes an outer weight as an input would be run, and found equal, on made-up weights."""
    for node in original.nodes if len(nesting) > 1 else ():
        if node.type == "Data" and node.name not in nesting[-1].positions:
            holder = next((graph for graph in nesting[-2::-1] if node.name in graph.positions), None)
            if holder and holder.node(node.name).type in _CONSTANTS:
                yield f"{node.name!r} is a constant of graph {holder.name!r}, but has become an input"


def unreported_faults(original: Graph, mapping: Mapping[str, Any]) -> Iterator[str]:
    """Halves that inherit a dangling edge must say so."""
    ports: list[Port] = [p for node in original.nodes for p in node.inputs if p and p.node not in original.positions]
    if ports and mapping.get("warnings") is not None and not any("broken" in text for text in mapping["warnings"]):
        yield f"no node makes {str(ports[0])!r}, and the mapping does not warn of it"
