"""Constants whose bytes lie outside the `ModelDef`. They stay on disk until they are asked for."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count
from pathlib import Path

from graphtools.errors import FormatError, StorageError, listing
from graphtools.formats.plumbing.ledger import note_source
from graphtools.model import Graph, Node, Tensor, scopes
from graphtools.model.values import int_attr
from graphtools.vocabulary import ops

INLINE_LIMIT = 7 * 2**28
"""A protobuf message ends at 2 GiB, and the graph itself needs room too."""

WEIGHT_FOLDER = "air_weight"
_HOLD_A_VALUE = ops.CONSTANTS - {"FileConstant"}

Change = Callable[[Graph, Node, Tensor], Node]


def map_constants(root: Graph, change: Change) -> Graph:
    """The graph with each constant, at any depth, as `change` returns it given its graph and its value."""

    def changed(graph: Graph, node: Node) -> Node:
        value = node.attrs.get("value") if node.type in ops.CONSTANTS else None
        if value is None and node.type in _HOLD_A_VALUE and "location" in node.attrs:
            value = Tensor.from_bytes(node.output_desc(0), b"")
        return change(graph, node, value) if isinstance(value, Tensor) else node

    return map_nodes(root, changed)


def map_nodes(root: Graph, change: Callable[[Graph, Node], Node]) -> Graph:
    """The graph with each node that has no subgraphs, at any depth, as `change` returns it."""
    done: dict[Graph, Graph] = {}

    def mapped_node(graph: Graph, node: Node) -> Node:
        return replace(node, subgraphs=tuple(map(mapped, node.subgraphs))) if node.subgraphs else change(graph, node)

    def mapped(graph: Graph) -> Graph:
        if graph not in done:
            nodes = tuple([mapped_node(graph, node) for node in graph.nodes])
            done[graph] = replace(graph, nodes=nodes, detached=tuple(map(mapped, graph.detached)))
        return done[graph]

    return mapped(root)


def on_disk(value: Tensor, file: Path, offset: int, size: int, model_file: Path | None = None) -> Tensor:
    """`model_file` is the one that names `file`, if that is another."""
    opened = _identity(file)
    note_source(file, model_file)

    def read() -> bytes:
        note_source(file, model_file)
        try:
            with file.open("rb") as weights:
                weights.seek(offset)
                data = weights.read(size)
            if len(data) < size or _identity(file) != opened:
                raise StorageError(f"{file} has changed since it was opened, and its weights with it. Open it again.")
        except OSError as error:
            raise StorageError(f"the weights in {file} cannot be read: {error.strerror}.") from error
        return data

    return Tensor(value.descriptor, read)


def _identity(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_size, status.st_mtime_ns


def attach_weight_files(graph: Graph, model_file: Path) -> Graph:
    """Constants with a `location` and a `length` get their bytes from that file."""
    folder, absent = model_file.parent.resolve(), []

    def attach(_: Graph, node: Node, value: Tensor) -> Node:
        location, length = node.attrs.get("location"), int_attr(node.attrs, "length")
        if not isinstance(location, str) or length is None or value.read():
            return node
        file = None if "\0" in location else (folder / location).resolve()
        if not file or not file.is_relative_to(folder):
            raise FormatError(f"node {node.name!r} keeps its weights outside the model's folder, in {location!r}.")
        if not file.is_file():
            absent.append(location)
            return node
        if not 0 <= length <= file.stat().st_size:
            raise FormatError(f"node {node.name!r} needs {length:,} bytes of {location!r}, which is cut short.")
        attrs = {name: each for name, each in node.attrs.items() if name not in ("location", "length")}
        return replace(node, attrs={**attrs, "value": on_disk(value, file, 0, length, model_file)})

    if not any("location" in node.attrs for node in constants_of(graph)):
        return graph
    graph = map_constants(graph, attach)
    lacking = [f"weight files are missing beside the model: {listing(absent)}. Those constants are empty."]
    return replace(graph, warnings=(*graph.warnings, *lacking)) if absent else graph


def detach_weight_files(graph: Graph, model_file: Path) -> Graph:
    """If the constants are too big for one message, write each to a file beside the model and leave its `location`."""
    values = (node.attrs.get("value") for node in constants_of(graph))
    if sum(value.descriptor.nbytes or 0 for value in values if isinstance(value, Tensor)) <= INLINE_LIMIT:
        return graph
    numbers = count()

    def detach(_: Graph, node: Node, value: Tensor) -> Node:
        data = value.read()
        if not data:
            return node
        location = f"{WEIGHT_FOLDER}/{model_file.name}/{next(numbers)}.bin"
        file = model_file.parent / location
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
        empty = Tensor.from_bytes(value.descriptor, b"")
        return replace(node, attrs={**node.attrs, "value": empty, "location": location, "length": len(data)})

    return map_constants(graph, detach)


def constants_of(root: Graph) -> list[Node]:
    return [node for scope in scopes(root) for node in scope.graph.nodes if node.type in ops.CONSTANTS]
