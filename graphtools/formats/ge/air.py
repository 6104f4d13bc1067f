""".air files: a binary `ModelDef` with no header."""

from itertools import chain, islice
from pathlib import Path
from typing import Any

from google.protobuf.unknown_fields import UnknownFieldSet

from graphtools import limits
from graphtools.errors import LimitError, listing
from graphtools.formats.ge.decode import decode_model
from graphtools.formats.ge.encode import encode_model
from graphtools.formats.ge.file_constants import with_file_warnings, with_files_beside
from graphtools.formats.ge.schema import GraphDef, ModelDef
from graphtools.formats.ge.stored_weights import attach_weight_files, detach_weight_files
from graphtools.formats.plumbing.carried_text import without_carried
from graphtools.formats.plumbing.protobuf import Message, parse_binary, serialise
from graphtools.formats.plumbing.wire import Span, parts
from graphtools.model import Graph


def read(path: Path) -> Graph:
    return with_file_warnings(attach_weight_files(decode_binary(path.read_bytes(), "air"), path), path)


def write(graph: Graph, path: Path) -> None:
    model = encode_model(detach_weight_files(with_files_beside(graph, path), path))
    path.write_bytes(without_carried(ModelDef, serialise(model)))


def decode_binary(data: bytes, format_name: str) -> Graph:
    # Two bytes make an op, which takes a hundred times that once parsed.
    graphs = parts(data, Span(0, len(data)), ModelDef.GRAPH_FIELD_NUMBER)
    ops = chain.from_iterable(parts(data, graph, GraphDef.OP_FIELD_NUMBER) for graph in graphs)
    if next(islice(ops, limits.MAX_NODES, None), None):
        raise LimitError(f"it is past the limit of {limits.MAX_NODES:,} nodes.")
    model = parse_binary(ModelDef, data)
    return decode_model(model, format_name, _unknown_warnings(model))


def _unknown_warnings(model: Message) -> list[str]:
    """A new field is on every message of its kind, so the first of each kind will show it."""
    ops = [op for graph in model.graph[:10] for op in graph.op[:100]]
    holders = [model, *model.graph[:10], *ops, *(each for op in ops for each in (*op.input_desc, *op.output_desc))]
    messages = [*holders, *(holder.attr[name] for holder in holders for name in holder.attr)]
    strays: list[tuple[str, Any]] = [(each.DESCRIPTOR.name, UnknownFieldSet(each)) for each in messages]
    unknown = {f"{owner}.{field.field_number}" for owner, fields in strays for field in fields}
    if not unknown:
        return []
    return [f"unknown fields, perhaps from a newer GE, are kept but not shown: {listing(sorted(unknown), 20)}."]
