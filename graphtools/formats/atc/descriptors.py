"""Give each descriptor what GE reads from it: a layout, a dtype and an origin shape."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from graphtools.formats.atc.layouts import is_device_layout, layout_name
from graphtools.model import Attrs, Descriptor, Graph, Node, Port, Tensor
from graphtools.model.inferred import produced_at, unless_default
from graphtools.vocabulary import ops

_HAS_ORIGIN = "origin_shape_initialized"

Lacks = defaultdict[str, dict[str, None]]
"""For "layout", "dtype" and "origin shape", the names of the nodes that lacked it, in order."""


def with_whole_descriptors(graph: Graph, lacks: Lacks) -> Iterator[Node]:
    """The nodes, with each descriptor completed. That of an unconnected input marks it as absent, and stays."""
    expected = {
        port: dtype
        for node in graph.nodes
        for port, described in zip(node.inputs, node.input_descs, strict=False)
        if port and (dtype := unless_default(graph, node, described).dtype)
    }

    def dtype_at(output: Port) -> str | None:
        maker = graph.node(output.node) if output.node in graph.positions else None
        value = maker.attrs.get("value") if maker and maker.type in ops.CONSTANTS else None
        held = value.descriptor.dtype if isinstance(value, Tensor) else None
        return produced_at(graph, output).dtype or held or expected.get(output)

    for node in graph.nodes:
        inputs, outputs = list(node.input_descs), list(node.outputs)
        for number, described in enumerate(inputs):
            if number < len(node.inputs) and (port := node.inputs[number]):
                dtype = described.dtype or dtype_at(port)
                inputs[number] = _completed(graph, node, described, dtype, lacks)
            elif number == 0 and node.type in ops.GRAPH_INPUTS:
                inputs[0] = _completed(graph, node, described, described.dtype, lacks)
        for number, described in enumerate(outputs):
            dtype = described.dtype or dtype_at(Port(node.name, number))
            outputs[number] = _completed(graph, node, described, dtype, lacks)
        is_whole = not any(node.name in names for names in lacks.values())
        yield node if is_whole else replace(node, input_descs=tuple(inputs), outputs=tuple(outputs))


def _completed(graph: Graph, node: Node, described: Descriptor, dtype: str | None, lacks: Lacks) -> Descriptor:
    if dtype != described.dtype:
        lacks["dtype"][node.name] = None
        described = replace(described, dtype=dtype)
    if not described.layout:
        lacks["layout"][node.name] = None
        described = replace(described, layout="ND")
    if origin := _missing_origin(graph, node, described):
        lacks["origin shape"][node.name] = None
        described = replace(described, attrs={**described.attrs, **origin})
    return described


def _missing_origin(graph: Graph, node: Node, described: Descriptor) -> Attrs:
    attrs = described.attrs
    if attrs.get(_HAS_ORIGIN, bool(attrs.get("origin_shape"))) or is_device_layout(described):
        return {}
    # Where GE itself has marked the origin as unset, it will infer one from the inputs.
    if _HAS_ORIGIN in attrs and node.type not in ops.GRAPH_INPUTS:
        return {}
    if (shape := unless_default(graph, node, described).shape) is None:
        return {}
    layout = attrs.get("origin_format")
    return {
        "origin_shape": [dim if isinstance(dim, int) else -1 for dim in shape],
        _HAS_ORIGIN: True,
        "origin_format": layout if isinstance(layout, str) and "RESERVED" not in layout else layout_name(described),
    }
