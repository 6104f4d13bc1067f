"""What ONNX's own checker says: of a written file, and of a graph, node by node and without reading its weights."""

from collections.abc import Callable, Iterator
from operator import attrgetter
from pathlib import Path

from onnx import GraphProto, checker
from onnx.shape_inference import InferenceError

from graphtools.errors import GraphToolsError
from graphtools.formats.onnx.descriptors import tensor_descriptor
from graphtools.formats.onnx.encode import encode, source_of
from graphtools.formats.onnx.storage import Blobs
from graphtools.formats.onnx.values import subgraphs_of, with_subgraphs, without
from graphtools.formats.onnx.views import NodeExtras, WeightAttrs
from graphtools.formats.plumbing.protobuf import Message
from graphtools.model import Finding, Graph, Node, scopes, topology

_RULE = "onnx-checker"


def checker_complaint(path: Path) -> str | None:
    """Why `onnx.checker` refuses the file, if it does."""
    return _complaint(checker.check_model, path)


def checker_findings(graph: Graph) -> Iterator[Finding]:
    """An error for each node that the checker refuses, and for the first other fault of the model."""
    try:
        model, blobs = encode(graph)
    except GraphToolsError:  # a part with broken edges, which the check of the wiring names
        return
    for name in source.unsorted if (source := source_of(graph)) and not graph.rewired else ():
        message = f"The nodes of graph {name!r} are not in running order, as ONNX requires. Converting sorts them."
        yield Finding(_RULE, "error", None, message)
    if source and not graph.rewired and not source.model.graph.name:
        yield Finding(_RULE, "error", None, "The graph has no name, which ONNX requires. Converting gives it one.")
    yield from _weight_findings(model, blobs)
    if not (first := _complaint(checker.check_model, model)):
        return
    context = checker.C.CheckerContext()
    context.ir_version = model.ir_version
    context.opset_imports = {each.domain: each.version for each in model.opset_import}
    is_told = False
    for scope in scopes(graph):
        for node in scope.graph.nodes:
            if complaint := _node_complaint(node, context):
                is_told = is_told or complaint in first
                yield Finding(
                    _RULE, "error", node.name, f"onnx.checker refuses {node.name!r}: {complaint}", scope.label
                )
    if not is_told and not topology(graph).dangling:  # the check of the wiring names those
        yield Finding(_RULE, "error", None, f"onnx.checker refuses the model: {first}")


def _weight_findings(model: Message, blobs: Blobs) -> Iterator[Finding]:
    """Check the sizes and the files of the weights on disk, and leave empty tensors in their places."""
    causes = []
    nodes = [node for function in model.functions for node in function.node]
    graphs = [model.graph, *(inner for node in nodes for _, inner in subgraphs_of(node))]
    tensors = []
    for graph in (each for outer in graphs for each in with_subgraphs(outer)):
        tensors += graph.initializer
        nodes += graph.node
        for sparse in graph.sparse_initializer:
            _empty_sparse(sparse, blobs)
    for node in filter(attrgetter("attribute"), nodes):
        tensors += _attribute_tensors(node)
        _empty_sparse_attributes(node, blobs)
    for tensor in tensors:
        if (blob := blobs.of(tensor)) is None:
            continue
        described = tensor_descriptor(tensor)
        try:
            if blob.place:
                blob.place()
            if min(tensor.dims, default=0) < 0:
                causes.append(f"{tensor.name!r} has a negative dimension.")
            elif not blob.is_external and blob.size and 0 in tensor.dims:
                causes.append(f"{tensor.name!r} holds {blob.size:,} bytes, though {described} has no elements.")
            elif not blob.is_external and blob.size < (described.nbytes or 0):
                causes.append(f"{tensor.name!r} holds {blob.size:,} bytes, which are too few for {described}.")
        except GraphToolsError as error:
            causes.append(str(error))
        _empty(tensor)
    for cause in dict.fromkeys(causes):
        yield Finding(_RULE, "error", None, f"onnx.checker refuses a weight: {cause}")


def _attribute_tensors(node: Message) -> Iterator[Message]:
    for attribute in node.attribute:
        yield from [attribute.t] if attribute.HasField("t") else attribute.tensors


def _empty(tensor: Message) -> None:
    del tensor.external_data[:]
    tensor.ClearField("data_location")
    tensor.dims[:] = [0]


def _empty_sparse(sparse: Message, blobs: Blobs) -> None:
    if blobs.of(sparse.values) is not None or blobs.of(sparse.indices) is not None:
        sparse.values.CopyFrom(
            type(sparse.values)(name=sparse.values.name, data_type=sparse.values.data_type, dims=[0])
        )
        sparse.ClearField("indices")


def _node_complaint(node: Node, context: object) -> str | None:
    if type(node.attrs) is WeightAttrs:
        is_on_disk = node.attrs.source.blobs.of(node.attrs.proto) is not None
        return None if is_on_disk else _complaint(checker.check_tensor, node.attrs.proto, context)
    if type(node.extras) is not NodeExtras:
        return None
    proto, blobs = without(node.extras.proto, ()), node.extras.source.blobs
    for _, inner in subgraphs_of(proto):  # their nodes are checked in their own scope
        inner.CopyFrom(GraphProto(name=inner.name))
    for tensor in _attribute_tensors(proto):
        if blobs.of(tensor) is not None:
            _empty(tensor)
    _empty_sparse_attributes(proto, blobs)
    return _complaint(checker.check_node, proto, context)


def _empty_sparse_attributes(node: Message, blobs: Blobs) -> None:
    for attribute in node.attribute:
        for sparse in [attribute.sparse_tensor] if attribute.HasField("sparse_tensor") else attribute.sparse_tensors:
            _empty_sparse(sparse, blobs)


def _complaint(check: Callable[..., object], *arguments: object) -> str | None:
    try:
        check(*arguments)
    except (checker.ValidationError, InferenceError) as error:
        return " ".join(str(error).split())[:500]
    return None
