"""Open a file of any supported format, or one graph of a folder or an archive."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from graphtools import limits
from graphtools.errors import FormatError, LimitError
from graphtools.formats.opening.dumps import Dump, choose_dump, dumps_in, dumps_named, files_in, member_in
from graphtools.formats.opening.head import head_of
from graphtools.formats.opening.recognise import find_reader, is_archive, recognised
from graphtools.formats.plumbing.ledger import note_loaded, note_source
from graphtools.formats.plumbing.progress import phase, report, reporting_to
from graphtools.model import Graph
from graphtools.model.topology import relabelled
from graphtools.registry import format_named

if TYPE_CHECKING:
    from onnx import ModelProto

_MOST_NESTED_ARCHIVES = 2
_UNPACKING_SHARE = 0.25


def load(
    path: "str | os.PathLike[str] | ModelProto",
    *,
    member: str | None = None,
    progress: Callable[[float, str], None] | None = None,
) -> Graph:
    """Read a graph, recognising its format by content. A broken graph loads; a broken file raises `FormatError`.

    An `onnx.ModelProto` will do in place of a path, and is copied.
    Of a folder or an archive with several graphs, `member` names one: by its path there, or else by its file name,
    dump number or stage. `progress` is called with the share done, from 0 to 1, and what is being done.

    >>> from graphtools.formats.opening.samples import SAMPLE_FOLDER
    >>> load(SAMPLE_FOLDER, member="residual_network.json").name
    'residual_network'
    """
    if not isinstance(path, str | os.PathLike):
        return _of_model(path, member)
    with reading_file(path), reporting_to(progress), phase(0, 1):
        report(0, "Opening")
        graph = _open(Path(path), member, _MOST_NESTED_ARCHIVES)
        report(1, "Done")
    note_loaded(graph)
    note_graph_files(graph)
    return graph


def _of_model(model: object, member: str | None) -> Graph:
    from graphtools.formats.onnx.in_memory import from_proto, is_model

    if not is_model(model):
        raise FormatError(f"load takes a path or an onnx.ModelProto, not a {type(model).__name__}.")
    with _naming("the ModelProto"):
        if member is not None:
            raise FormatError(f"this is one graph, so it holds no {member!r}.")
        return relabelled(from_proto(model), format="onnx")


def list_dumps(path: str | os.PathLike[str]) -> list[Dump]:
    """The graphs in a folder, an archive or an .om of several models, sorted by number. Any other file has none.

    >>> from graphtools.formats.opening.samples import SAMPLE_FOLDER
    >>> "residual_network.json" in [dump.member for dump in list_dumps(SAMPLE_FOLDER)]
    True
    """
    with reading_file(path):
        place = Path(path)
        if place.is_dir():
            return dumps_in(place)
        return _list_archive(place, _MOST_NESTED_ARCHIVES) if _is_packed(place) else _list_file(place)


def _list_file(path: Path) -> list[Dump]:
    with head_of(path) as head:
        found = recognised(head)
    names = found[0].members(path) if found else ()
    return dumps_named(names) if len(names) > 1 else []


def weight_files(graph: Graph) -> list[Path]:
    """The files that a graph, such as an ONNX model, names for its weights, whether they are there or not.

    >>> from graphtools import load_sample
    >>> weight_files(load_sample("text_classifier"))
    []
    """
    return list(format_named(graph.format).weight_files(graph))


def note_graph_files(graph: Graph) -> None:
    """Keep the job's writes off the file that a graph comes from, and off its weights."""
    if graph.source:
        note_source(graph.source)
    for file in weight_files(graph):
        note_source(file, graph.source)


def _list_archive(path: Path, archives_left: int) -> list[Dump]:
    if not archives_left or not _is_packed(path):
        return []
    from graphtools.formats.opening.archive import unpack

    folder = unpack(path)
    dumps = dumps_in(folder)
    if not dumps and (lone := _lone_file(folder)):
        with _naming(lone):
            return _list_archive(folder / lone, archives_left - 1)
    return dumps


def _open(path: Path, member: str | None, archives_left: int) -> Graph:
    if path.is_dir():
        chosen = member_in(path, member)
        with _naming(chosen):
            return _open(path / chosen, None, archives_left)
    if _is_packed(path):
        return _open_archive(path, member, archives_left)
    record, encoding = find_reader(path)
    if member is None:
        return relabelled(encoding.read(path), format=record.name, source=path)
    if not (dumps := _list_file(path)) or not record.read_member:
        raise FormatError(f"this is one graph, not a folder or an archive, so it holds no {member!r}.")
    graph = record.read_member(path, dumps.index(choose_dump(dumps, member)))
    return relabelled(graph, format=record.name, source=path)


def _open_archive(path: Path, member: str | None, archives_left: int) -> Graph:
    from graphtools.formats.opening.archive import inside, unpack

    if not archives_left:
        raise FormatError("this archive is inside two others. Unpack it first.")
    with phase(0, _UNPACKING_SHARE):
        folder = unpack(path)
    if (lone := _lone_file(folder)) and not dumps_in(folder):
        # It is either the archive that holds the member, or no graph, and then its own error says most.
        chosen, inner_member = lone, member if is_archive(folder / lone) else None
    else:
        chosen, inner_member = member_in(folder, member), None
    with _naming(chosen), phase(_UNPACKING_SHARE, 1):
        return _open(inside(folder, chosen), inner_member, archives_left - 1)


def folder_of(path: Path) -> Path | None:
    """The folder itself, or an archive unpacked, which lasts while the result does. None for any other file."""
    if path.is_dir():
        return path
    if not _is_packed(path):
        return None
    from graphtools.formats.opening.archive import unpack

    return unpack(path)


def _lone_file(folder: Path) -> str | None:
    files = list(islice(files_in(folder), 2))
    return str(files[0]) if len(files) == 1 else None


def _is_packed(path: Path) -> bool:
    limits.check_file_size(path.stat().st_size)
    if not path.is_file():
        raise FormatError("this is a pipe or a device. Save its content to a file first.")
    return is_archive(path)


@contextmanager
def reading_file(place: str | os.PathLike[str]) -> Iterator[None]:
    """The context in which a user's file is read: errors name the file, and the running job may not replace it."""
    note_source(Path(place))
    with _naming(place):
        yield


@contextmanager
def _naming(place: str | os.PathLike[str]) -> Iterator[None]:
    """Whatever goes wrong in reading becomes a `FormatError` that starts with the place."""
    try:
        yield
    except FormatError as error:
        raise type(error)(f"{place}: {error}") from error
    except OSError as error:
        raise FormatError(f"{place}: cannot be read: {error.strerror or error}.") from error
    except MemoryError as error:
        raise LimitError(f"{place}: there is not enough memory to read it.") from error
