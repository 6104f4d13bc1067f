"""What kind of thing a file holds, so that no write replaces one kind with another."""

import zipfile
from pathlib import Path

from graphtools.errors import FormatError
from graphtools.formats.opening.bystanders import json_kind
from graphtools.formats.opening.head import head_of
from graphtools.formats.opening.recognise import is_archive, recognised
from graphtools.registry import Format, all_formats

_ARRAYS = "a set of arrays (.npz)"
_RAW_ENDINGS = (".data", ".bin")
_BY_ENDING = {".npz": _ARRAYS, ".csv": "a CSV table"}
_VAGUE_ENDINGS = (".json", ".txt")


def require_same_kind(old: Path, new: Path) -> None:
    """Refuse to put `new` in the place of `old`, unless that is absent, empty or of the same kind."""
    if old.is_file() and old.stat().st_size and (kind := _kind(old)) != _kind(new):
        raise FormatError(
            f"{old.name} is there already and is {kind or 'a file of another kind'}, which would be lost. "
            "Write elsewhere, or remove it first."
        )


def _kind(file: Path) -> str | None:
    """By content, or where that says nothing, such as in a picture or a damaged model, by the ending."""
    ending = file.suffix.lower()
    with head_of(file) as head:
        if found := recognised(head):
            return _graph_kind(found[0])
        if kind := json_kind(head):
            return kind
    if is_archive(file) and ending not in _RAW_ENDINGS:
        return _ARRAYS if _holds_arrays(file) else "an archive"
    writers = (each for each in all_formats() if each.write and each.ending == ending and ending not in _VAGUE_ENDINGS)
    return next(map(_graph_kind, writers), _BY_ENDING.get(ending))


def _graph_kind(record: Format) -> str:
    return f"a graph in the format {record.title or record.name}"


def _holds_arrays(file: Path) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return all(name.endswith(".npy") for name in archive.namelist())
    except zipfile.BadZipFile:
        return file.suffix.lower() == ".npz"
