"""The nodes that no library decides: graph inputs and outputs, and constants."""

from dataclasses import replace

from graphtools.formats.tensorflow import STORED_OP
from graphtools.model import Attrs, Descriptor, DType, Node, Opaque, Tensor
from graphtools.opmap.assembly import Assembly
from graphtools.opmap.values import as_dtype, fitted
from graphtools.vocabulary import ops

SOURCES = ops.GRAPH_INPUTS | ops.CONSTANTS


def source_to_ge(at: Assembly) -> None:
    kept = "index" if at.node.type in ops.GRAPH_INPUTS else "value"
    if isinstance(value := at.node.attrs.get(kept), Opaque):
        at.report.warn("foreign-value", "its value has no form in GE, so it is kept as TensorFlow's bytes.")
    _become(at, at.node.type, replace(at.node.output_desc(0), name=""), {} if value is None else {kept: value})


def source_to_tensorflow(at: Assembly) -> None:
    if at.node.type in ops.CONSTANTS:
        _const(at)
    else:
        _placeholder(at)


def restore_placeholder(at: Assembly) -> None:
    """A Data that was read from a GraphDef, as the file had it."""
    attrs = {name: value for name, value in at.node.attrs.items() if name != "index"}
    _become(at, str(at.node.extras[STORED_OP]), at.node.output_desc(0), attrs)


def identities(at: Assembly) -> None:
    """An Identity for each graph output. The first has the NetOutput's name, the next that with `_1`, and so on."""
    node = at.node
    for number, port in enumerate(node.inputs):
        if port:
            name = at.target.names.take(node.name) if at.report.nodes else node.name
            described = _typed(at, node.input_desc(number))
            at.place(Node(name, "Identity", (port,), node.control_inputs, _dtype_attr("T", described), (described,)))
    if not at.report.nodes:
        at.place(Node(node.name, "NoOp", (), node.control_inputs))


def _become(at: Assembly, op_type: str, described: Descriptor, attrs: Attrs) -> None:
    extras = {key: value for key, value in at.node.extras.items() if key != STORED_OP}
    at.become(op_type, attrs, inputs=(), input_descs=(), outputs=(described,), extras=extras)


def _typed(at: Assembly, described: Descriptor) -> Descriptor:
    if not described.dtype:
        at.report.warn("assumed-dtype", "no dtype is given, so it is taken to be float32.")
        at.report.assumed["dtype"] = DType("float32")
    return replace(described, dtype=described.dtype or "float32")


def _dtype_attr(name: str, described: Descriptor) -> dict[str, DType]:
    return {name: DType(str(described.dtype))}


def _placeholder(at: Assembly) -> None:
    attrs, described = at.node.attrs, at.node.output_desc(0)
    if not described.dtype and (stated := as_dtype(attrs.get("dtype", attrs.get("data_type")))):
        described = replace(described, dtype=stated.name)
    if described.shape is None and isinstance(declared := fitted(attrs.get("shape"), "shape"), Descriptor):
        described = replace(described, shape=declared.shape)
    described = _typed(at, described)
    _become(
        at, "Placeholder", described, {**_dtype_attr("dtype", described), "shape": Descriptor(shape=described.shape)}
    )


def _const(at: Assembly) -> None:
    value, described = at.node.attrs.get("value"), at.node.output_desc(0)
    if isinstance(value, Tensor):
        held = value.descriptor
        shape = (described.shape or ()) if held.shape is None else held.shape
        described = Descriptor(dtype=held.dtype or described.dtype, shape=shape, layout=described.layout or held.layout)
        is_whole = described.nbytes == len(value.read())
        value = Tensor(described, value.read)
    else:
        is_whole = isinstance(value, Opaque) and value.kind.startswith("tf.")
    if is_whole and described.dtype:
        _become(at, "Const", described, {**_dtype_attr("dtype", described), "value": value})
        return
    at.report.warn("no-value", "the file does not hold its value, so it becomes a Placeholder that you must feed.")
    at.node = replace(at.node, outputs=(described,))
    _placeholder(at)
