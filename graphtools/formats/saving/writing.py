"""Write files whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from graphtools.errors import FormatError
from graphtools.model import Graph
from graphtools.registry import format_writing, known_format


def save(graph: Graph, path: str | os.PathLike[str]) -> tuple[str, ...]:
    """Write a graph in the format that the path's ending names, such as .json, .txt, .air, .onnx, .dot or .svg.

    Returns warnings about the file that was written.

    >>> from graphtools import load_sample
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(load_sample("residual_network"), f"{folder}/network.air")
    ()
    """
    file = Path(path)
    with staged(file.parent, file) as folder:
        warnings = write(graph, folder / file.name)
    return (*warnings, *format_writing(file.suffix).write_warnings(graph))


def write(graph: Graph, path: Path) -> tuple[str, ...]:
    """Write straight to the path, and return the writer's own warnings. A writer may put weight files beside it."""
    writer = format_writing(path.suffix).write
    assert writer
    warnings = writer(graph, path)
    return warnings if isinstance(warnings, tuple) else ()


def own_ending(graph: Graph) -> str:
    """The ending under which the parts of this graph are written. Refused if its format is unknown."""
    return known_format(graph.format).ending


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
