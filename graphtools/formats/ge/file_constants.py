"""The weight files that FileConstant nodes name, which go along with every graph that is written."""

from dataclasses import replace
from pathlib import Path, PurePosixPath

from graphtools.errors import FormatError, listing
from graphtools.formats.ge.stored_weights import WEIGHT_FOLDER, constants_of, map_nodes
from graphtools.formats.plumbing.ledger import note_source
from graphtools.model import Graph, Node
from graphtools.model.values import int_attr

_PATH_ATTRS = ("location", "file_path")
_OM_WEIGHT_FOLDER = "weight"
_CHUNK = 4 << 20


def file_constant_warnings(graph: Graph, model_file: Path | None) -> list[str]:
    """A warning of the nodes whose files cannot be brought along."""
    if not (names := [node.name for node in _file_constants(graph) if not _file_of(node, model_file)]):
        return []
    return [
        f"the weights of FileConstant {listing(names)} are in files of their own, which are not in the model's "
        "folder. Put them there, or an export will lack them."
    ]


def with_file_warnings(graph: Graph, model_file: Path) -> Graph:
    warnings = file_constant_warnings(graph, model_file)
    return replace(graph, warnings=(*graph.warnings, *warnings)) if warnings else graph


def with_files_beside(graph: Graph, model_file: Path) -> Graph:
    """Copy the bytes that each FileConstant reads into the new model's own folder of weights, and point it there."""
    if not any(_file_of(node, graph.source) for node in _file_constants(graph)):
        return graph
    copies: dict[tuple[Path, int, int], str] = {}

    def moved(_: Graph, node: Node) -> Node:
        if node.type != "FileConstant" or not (file := _file_of(node, graph.source)):
            return node
        note_source(file, graph.source)
        size, offset = file.stat().st_size, int_attr(node.attrs, "offset") or 0
        length = int_attr(node.attrs, "length") or size - offset
        if not 0 <= offset <= offset + length <= size:
            raise FormatError(f"node {node.name!r} needs {length:,} bytes at {offset:,} of {file}, which is cut short.")
        if (stretch := (file, offset, length)) not in copies:
            copies[stretch] = f"{WEIGHT_FOLDER}/{model_file.name}/file_{len(copies)}.bin"
            _copy(*stretch, model_file.parent / copies[stretch])
        paths = {name: copies[stretch] for name in _PATH_ATTRS if node.attrs.get(name)}
        return replace(node, attrs={**node.attrs, **paths, **({"offset": 0} if offset else {})})

    return map_nodes(graph, moved)


def _file_constants(graph: Graph) -> list[Node]:
    return [node for node in constants_of(graph) if node.type == "FileConstant"]


def _file_of(node: Node, model_file: Path | None) -> Path | None:
    """Only a file in the model's folder counts, so that a model cannot have any other file copied into an export."""
    named = next((path for name in _PATH_ATTRS if (path := node.attrs.get(name))), None)
    if not model_file or not isinstance(named, str) or "\0" in named:
        return None
    folder = Path(model_file).parent.resolve()
    try:
        places = [(folder / place).resolve() for place in (named, f"{_OM_WEIGHT_FOLDER}/{PurePosixPath(named).name}")]
        inside = (place for place in places if place.is_relative_to(folder) and place.is_file())
        return next((file for file in inside if not _is_hidden(file.relative_to(folder))), None)
    except (OSError, RuntimeError):  # a name that is too long, or a loop of links
        return None


def _is_hidden(path: Path) -> bool:
    return any(part.startswith(".") for part in path.parts)


def _copy(file: Path, offset: int, length: int, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with file.open("rb") as source, target.open("wb") as copy:
        source.seek(offset)
        for done in range(0, length, _CHUNK):
            copy.write(source.read(min(_CHUNK, length - done)))
