"""Write files whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name

from graphtools.errors import FormatError, listing
from graphtools.model import Graph, scopes

_WRITERS = {
    ".json": "graphtools.formats.native:write",
    ".txt": "graphtools.formats.ge.text:write",
    ".air": "graphtools.formats.ge.air:write",
    ".onnx": "graphtools.formats.onnx:write",
    ".dot": "graphtools.drawing:write_dot",
    ".svg": "graphtools.drawing:write_svg",
}
_GE_ENDINGS = (".txt", ".air")
_OWN_ENDINGS = {"onnx": ".onnx", "air": ".air", "native": ".json", "atb": ".json", "tf_graphdef": ".json"}


def save(graph: Graph, path: str | os.PathLike[str]) -> tuple[str, ...]:
    """Write a graph in the format that the path's ending names: .json, .txt, .air, .onnx, .dot or .svg.

    Returns warnings about the file that was written.

    >>> from graphtools import load_sample
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(load_sample("residual_network"), f"{folder}/network.air")
    ()
    """
    file = Path(path)
    if file.suffix.lower() not in _WRITERS:
        raise FormatError(f"{file}: the ending does not name a format. Use one of {', '.join(_WRITERS)}.")
    with staged(file.parent, file) as folder:
        write(graph, folder / file.name)
    return _ge_warnings(graph) if file.suffix.lower() in _GE_ENDINGS else ()


def _ge_warnings(graph: Graph) -> tuple[str, ...]:
    readers = [scope.label for scope in scopes(graph) if scope.parent and scope.borrowed]
    if not readers:
        return ()
    return (
        "GE cannot load this file: it does not look in an enclosing graph for the values read by subgraph "
        f"{listing(readers)}. Run `graphtools check` on the file to list them.",
    )


def write(graph: Graph, path: Path) -> None:
    """Write straight to the path. A writer may put weight files beside it."""
    resolve_name(_WRITERS[path.suffix.lower()])(graph, path)


def own_ending(graph: Graph) -> str:
    """The ending under which the parts of this graph are written."""
    return _OWN_ENDINGS.get(graph.format, ".txt")


@contextmanager
def staged(folder: Path, target: Path | None = None) -> Iterator[Path]:
    """A scratch folder whose files move into `folder` only if all went well. Errors name `target`."""
    try:
        # On the same file system, so that each move is atomic, and without creating `folder` too early.
        existing = next(place for place in (folder.absolute(), *folder.absolute().parents) if place.exists())
        with tempfile.TemporaryDirectory(dir=existing, prefix=".graphtools-") as scratch:
            yield Path(scratch)
            written = [file for file in sorted(Path(scratch).rglob("*")) if file.is_file()]
            moves = {file: folder / file.relative_to(scratch) for file in written}
            for final in moves.values():
                if final.is_dir():
                    raise FormatError(f"{final.name} is a folder. Move it, or write elsewhere.")
            for file, final in moves.items():
                final.parent.mkdir(parents=True, exist_ok=True)
                file.replace(final)
    except FormatError as error:
        raise type(error)(f"{target or folder}: {error}") from error
    except OSError as error:
        raise FormatError(f"{target or folder}: cannot be written: {error.strerror or error}.") from error
