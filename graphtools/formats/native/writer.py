"""Write a native file, one top-level node to a line, so that it can be read, searched and compared."""

import json
from pathlib import Path
from typing import Any

from graphtools.errors import FormatError
from graphtools.formats.ge.file_constants import with_files_beside
from graphtools.formats.native.reader import VERSION
from graphtools.formats.native.values import write_attrs, write_descriptor
from graphtools.model import Graph, Node

_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False)


def write(graph: Graph, path: Path) -> None:
    graph = with_files_beside(graph, path)
    header = {"format": "graphtools", "version": VERSION, **_graph_members(graph)}
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write(_dump(header, "the graph").removesuffix("}") + ', "nodes": [')
        for position, node in enumerate(graph.nodes):
            file.write((",\n  " if position else "\n  ") + _dump(_node(node), f"node {node.name!r}"))
        file.write("\n]}\n")


def _dump(value: Any, place: str) -> str:
    try:
        text = _ENCODER.encode(value)
        text.encode()
    except (TypeError, ValueError) as error:
        raise FormatError(f"{place} holds something that a native file cannot: {error}.") from error
    return text


def _present(**members: Any) -> dict[str, Any]:
    return {key: member for key, member in members.items() if member}


def _graph_members(graph: Graph) -> dict[str, Any]:
    return _present(
        name=graph.name,
        attrs=write_attrs(graph.attrs),
        extras=write_attrs(graph.extras),
        missing=graph.missing,
        rewired=graph.rewired,
        detached=list(map(_graph, graph.detached)),
    )


def _graph(graph: Graph) -> dict[str, Any]:
    return {**_graph_members(graph), "nodes": list(map(_node, graph.nodes))}


def _node(node: Node) -> dict[str, Any]:
    return {"name": node.name, "type": node.type} | _present(
        inputs=[str(port) if port else "" for port in node.inputs],
        control_inputs=node.control_inputs,
        attrs=write_attrs(node.attrs),
        outputs=list(map(write_descriptor, node.outputs)),
        input_descs=list(map(write_descriptor, node.input_descs)),
        subgraphs=list(map(_graph, node.subgraphs)),
        extras=write_attrs(node.extras),
    )
