"""Which outputs have a shape that a compiler cannot tell from the shapes of the node's inputs."""

from graphtools.model import Descriptor, Graph, Node, Port, per_graph, reads, scopes, topology
from graphtools.model.formulas import size_at
from graphtools.search.tensors import tensor_uses
from graphtools.search.walk import walk
from graphtools.vocabulary import ops
from graphtools.vocabulary.ops import ONNX_DATA_DEPENDENT

_FROM_DATA = "has a shape that depends on the data"

_GE_DATA_DEPENDENT = ("Where", "NonZero", "Unique", "NonMaxSuppression", "MaskedSelect", "DynamicPartition", "ListDiff")
"""Prefixes, since these ops come in many versions."""
_OPS_BY_SHAPE_INPUTS = {
    (0,): "ConstantOfShape If BlackmanWindow HammingWindow HannWindow",
    (1,): "Reshape Expand Tile TopK OneHot Split SplitToSequence Squeeze Unsqueeze Upsample AffineGrid CenterCropPad"
    " ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum"
    " ReduceSumSquare SequenceAt",
    (2,): "MaxUnpool",
    (0, 1): "Loop MelWeightMatrix",
    (1, 2): "Col2Im DFT",
    (1, 3): "Pad STFT",
    (0, 1, 2): "Range",
    (1, 2, 3): "Resize",
    (1, 2, 3, 4): "Slice",
}
_SHAPE_INPUTS = {op: numbers for numbers, names in _OPS_BY_SHAPE_INPUTS.items() for op in names.split()}
"""For ONNX ops, the inputs whose values, and not only shapes, decide the output's shape."""
_REGULAR_DOMAINS = ("", "ai.onnx", "ai.onnx.ml", "com.microsoft")
_RANDOM = ("Random", "Bernoulli", "Multinomial")


def _is_known(descriptor: Descriptor) -> bool:
    """Symbolic dimensions count as known."""
    return descriptor.shape is not None and not any(isinstance(dim, int) and dim < 0 for dim in descriptor.shape)


@per_graph
def unknown_shapes(graph: Graph) -> dict[Port, str]:
    """The outputs at which an unknown shape starts, each with the rest of a sentence that says why.

    A shape that is unknown only because an input's is does not count: it is known once that input has been computed.
    """
    return _inferred(graph) if graph.traits.infers_shapes else _recorded(graph)


@per_graph
def data_dependent(graph: Graph) -> set[Port]:
    """The ONNX outputs whose unknown shape is one of `unknown_shapes`, or may follow from one."""
    starts, every = unknown_shapes(graph), tensor_uses(graph)
    following = topology(graph).descendants(reader for port in starts for reader in every[port].consumers)
    later = (port for port, use in every.items() if following[use.producer])
    return {*starts, *(port for port in later if not _is_settled(graph, every[port].descriptor))}


def _recorded(graph: Graph) -> dict[Port, str]:
    rank = walk(graph).rank
    unknown = {port: use for port, use in tensor_uses(graph).items() if not _is_known(use.descriptor)}
    # Within a cycle every node inherits from another, so only what comes from outside counts.
    inheriting = {
        rank[other] for use in unknown.values() for other in use.consumers if rank[other] != rank[use.producer]
    }
    found = {}
    for port, use in unknown.items():
        if graph.nodes[use.producer].type.startswith(_GE_DATA_DEPENDENT):
            found[port] = _FROM_DATA
        elif rank[use.producer] not in inheriting:
            shape = use.descriptor.shape_text
            found[port] = "has no recorded shape" if use.descriptor.shape is None else f"has the unknown shape {shape}"
    return found


def _inferred(graph: Graph) -> dict[Port, str]:
    """ONNX files record few inner shapes, but each op's definition says what its shape follows from."""
    foldable: set[str] = set()
    causes: dict[int, str] = {}
    for block in walk(graph).blocks:
        for position in block:
            node = graph.nodes[position]
            if _is_foldable(node, foldable):
                foldable.add(node.name)
            elif cause := _cause(node, foldable):
                causes[position] = cause
            elif _hides_shape(graph, node):
                causes[position] = "is no standard op, and its shape cannot be inferred"

    return {
        port: cause
        for port, use in tensor_uses(graph).items()
        if (cause := causes.get(use.producer)) and (cause == _FROM_DATA or not _is_settled(graph, use.descriptor))
    }


def _is_settled(graph: Graph, descriptor: Descriptor) -> bool:
    """Whether an ONNX shape follows from the inputs'. Exporters make up a name for any size that they cannot tell."""
    symbols = _input_dims(graph)
    return _is_known(descriptor) and all(size_at(dim, symbols) >= 0 for dim in descriptor.shape or ())


@per_graph
def _input_dims(graph: Graph) -> dict[str, int]:
    """Each with a size at which a formula of them has a value."""
    inputs = (graph.nodes[position] for position in topology(graph).of_type(ops.GRAPH_INPUTS))
    return {dim: 1024 for node in inputs for dim in node.output_desc(0).shape or () if isinstance(dim, str)}


def _is_foldable(node: Node, foldable: set[str]) -> bool:
    """Whether the node's values follow from constants and shapes alone."""
    if node.type in ops.COPYABLE or node.type in ("Shape", "Size"):
        return True
    sources = [port.node for port in reads(node) if port]
    return bool(sources) and not node.type.startswith(_RANDOM) and foldable.issuperset(sources)


def _cause(node: Node, foldable: set[str]) -> str | None:
    if node.type in ONNX_DATA_DEPENDENT:
        return _FROM_DATA
    for number in _SHAPE_INPUTS.get(node.type, ()):
        if number < len(node.inputs) and (port := node.inputs[number]) and port.node not in foldable:
            return f"takes its shape from the values of {port.node!r}"
    for child in node.subgraphs:
        if any(inner.type in ONNX_DATA_DEPENDENT for scope in scopes(child) for inner in scope.graph.nodes):
            return "holds an op whose shape depends on the data"
        if node.type == "Loop" and _computes_condition(child):
            return "repeats for as long as the data says"
    return None


def _hides_shape(graph: Graph, node: Node) -> bool:
    """Whether a custom op or a function is where inference loses track."""
    given = (tensor_uses(graph)[port].descriptor for port in node.inputs if port in tensor_uses(graph))
    loses_track = not all(map(_is_known, node.outputs)) and all(map(_is_known, given))
    return loses_track and node.extras.get("onnx.domain", "") not in _REGULAR_DOMAINS


def _computes_condition(body: Graph) -> bool:
    port = next((node.inputs[0] for node in body.nodes if node.type == ops.NET_OUTPUT and node.inputs), None)
    source = body.node(port.node) if port and port.node in body.positions else None
    if source and source.type == "Identity" and source.inputs and (port := source.inputs[0]):
        source = body.node(port.node) if port.node in body.positions else None
    return source is not None and source.type not in ops.GRAPH_INPUTS | ops.COPYABLE
