"""ge_proto dumps: the protobuf text of a `ModelDef`, or of a bare `GraphDef`."""

from dataclasses import replace
from pathlib import Path

from graphtools.formats.ge.decode import decode_model
from graphtools.formats.ge.encode import encode_model
from graphtools.formats.ge.file_constants import with_file_warnings, with_files_beside
from graphtools.formats.ge.schema import GraphDef, ModelDef
from graphtools.formats.ge.stored_weights import attach_weight_files, detach_weight_files
from graphtools.formats.opening.head import head_of
from graphtools.formats.plumbing.newer_text import lost_in_text, parse_newer_text, unknown_warnings
from graphtools.formats.plumbing.progress import phase
from graphtools.formats.plumbing.protobuf import write_text
from graphtools.model import Graph

_BARE = "ge.bare_graph"


def read(path: Path) -> Graph:
    is_bare = _is_bare(path)
    unknown: set[str] = set()
    with phase(0, 0.9):
        message = parse_newer_text(GraphDef if is_bare else ModelDef, path, unknown, carries=True)
    warnings = unknown_warnings(unknown, carries=True)
    with phase(0.9, 1):
        graph = decode_model(ModelDef(graph=[message]) if is_bare else message, "ge_proto", warnings)
    graph = with_file_warnings(attach_weight_files(graph, path), path)
    return replace(graph, extras={**graph.extras, _BARE: True}) if is_bare else graph


def write(graph: Graph, path: Path) -> None:
    model = encode_model(detach_weight_files(with_files_beside(graph, path), path))
    write_text(model.graph[0] if graph.extras.get(_BARE) and len(model.graph) == 1 else model, path)


def lost_by_rewriting(path: Path) -> list[str]:
    return lost_in_text(GraphDef if _is_bare(path) else ModelDef, path, carries=True)


def _is_bare(path: Path) -> bool:
    with head_of(path) as head:
        return "graph" not in head.text_fields
