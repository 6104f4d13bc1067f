"""ge_onnx dumps: GE's graph dressed as ONNX text, for viewers."""

from pathlib import Path

from onnx import ModelProto

from graphtools import limits
from graphtools.errors import FormatError
from graphtools.formats.ge.decode import decode_model
from graphtools.formats.ge.onnx_attrs import OpFiller
from graphtools.formats.ge.onnx_parents import tie_subgraphs
from graphtools.formats.ge.ports import PortFiller
from graphtools.formats.ge.schema import ModelDef
from graphtools.formats.plumbing.newer_text import parse_newer_text, unknown_warnings
from graphtools.formats.plumbing.progress import phase, tracked
from graphtools.formats.plumbing.protobuf import Message, parse_binary
from graphtools.model import Graph


def read(path: Path) -> Graph:
    unknown: set[str] = set()
    with phase(0, 0.7):
        dump = parse_newer_text(ModelProto, path, unknown)
    return _decode(dump, unknown)


def read_binary(path: Path) -> Graph:
    return _decode(parse_binary(ModelProto, path.read_bytes()), set())


def _decode(dump: Message, unknown: set[str]) -> Graph:
    # ONNX's schema lets any bytes pass for a name, and GE's does not.
    with phase(0.7, 0.95):
        try:
            model = _convert(dump, unknown)
        except (TypeError, ValueError) as error:
            raise FormatError(f"a name in it is not UTF-8, or a value is not as GE writes it: {error}.") from error
    warnings = [*unknown_warnings(unknown), *tie_subgraphs(model)]
    if dump.graph.node and not any(node.attribute for node in dump.graph.node if node.op_type != "subgraph"):
        warnings.append(
            "this dump has no attributes, so no shapes or input indexes, and symbols stop at the inputs of a "
            "subgraph. DUMP_GE_GRAPH=2 writes them."
        )
    with phase(0.95, 1):
        return decode_model(model, "ge_onnx", warnings)


def _convert(dump: Message, unknown: set[str]) -> Message:
    model, ports = ModelDef(), PortFiller()
    filler = OpFiller(ports, unknown)
    sources = [dump.graph] if dump.HasField("graph") else []
    node_count = 0
    for source in sources:
        node_count += len(source.node)
        limits.check_node_count(node_count)
        graph = model.graph.add(name=source.name)
        for node in tracked(source.node, "Converting"):
            if node.op_type == "subgraph":
                sources += [attribute.g for attribute in node.attribute if attribute.HasField("g")]
                continue
            op = graph.op.add(name=node.name, type=node.op_type.removeprefix("ge:"), input=node.input, id=len(graph.op))
            op.has_out_attr = True
            filler.fill(op, node.attribute)
        ports.complete(graph)
    return model
