"""ge_proto dumps: the protobuf text of a `ModelDef`, or of a bare `GraphDef`."""

from dataclasses import replace
from pathlib import Path

from graphtools.formats.ge.decode import decode_model
from graphtools.formats.ge.encode import encode_model
from graphtools.formats.ge.schema import GraphDef, ModelDef
from graphtools.formats.protobuf import parse_text, write_text
from graphtools.formats.recognise import text_fields
from graphtools.model import Graph

_BARE = "ge.bare_graph"


def read(path: Path) -> Graph:
    if "op" not in text_fields(path):
        return decode_model(parse_text(ModelDef, path), "ge_proto")
    graph = decode_model(ModelDef(graph=[parse_text(GraphDef, path)]), "ge_proto")
    return replace(graph, extras={**graph.extras, _BARE: True})


def write(graph: Graph, path: Path) -> None:
    model = encode_model(graph)
    write_text(model.graph[0] if graph.extras.get(_BARE) and len(model.graph) == 1 else model, path)
