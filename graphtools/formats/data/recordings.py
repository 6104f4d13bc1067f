"""The tensors of one run that lie in a folder: an Ascend dump, .npy files, or one of ONNX's test data sets."""

import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy

from graphtools.errors import FormatError
from graphtools.formats.data.tensor_dump import Stored, read_slot, read_slots
from graphtools.formats.opening.dumps import files_in
from graphtools.formats.opening.reading import folder_of, reading_file
from graphtools.formats.plumbing.ledger import note_source
from graphtools.model import Port

_DUMP = r"(?P<kind>[^.]+)\.(?P<node>[^.]+)\.\d+(?:\.\d+)??\.(?P<time>\d{1,30})(?:(?:\.\d+){4})?"
_RAW = re.compile(rf"{_DUMP}|\d+")
_CONVERTED = re.compile(
    r"(?P<dump>.+)\.(?P<side>input|output)\.(?P<number>\d{1,9})(?:\.[\dx]+|\.(?P<layout>[A-Z]\w*))?"
)
_REFERENCE = re.compile(r"(?P<node>.+)\.(?P<number>\d{1,9})\.(?P<time>\d{1,30})")
_TEST_DATA = re.compile(r"(?P<side>input|output)_(?P<number>\d{1,9})\.pb", re.IGNORECASE)
_MAPPING = "mapping.csv"


class Recording(NamedTuple):
    """One tensor of one file. `stem` may be a tensor's name, and `node` an operator's, both perhaps mangled."""

    label: str
    folder: str
    read: Callable[[], Stored]
    stem: str | None = None
    node: str | None = None
    is_input: bool = False
    number: int = 0
    time: int = 0
    origin: Port | None = None
    kind: str | None = None
    """The type of the device's operator."""
    is_of_graph: bool = False
    """Whether `number` counts the inputs or outputs of the whole graph, rather than those of a node."""


def holds_tensors(path: str | os.PathLike[str]) -> bool:
    """Whether this is a folder, or an archive with recorded tensors in it, rather than a model."""
    with reading_file(path):
        folder = folder_of(Path(path))
        return folder is not None and (Path(path).is_dir() or any(map(_may_be_tensor, files_in(folder))))


def _may_be_tensor(member: PurePosixPath) -> bool:
    return member.suffix.lower() == ".npy" or any(each.fullmatch(member.name) for each in (_RAW, _TEST_DATA))


def list_recordings(path: str | os.PathLike[str]) -> tuple[list[Recording], list[tuple[str, str]]]:
    """The tensors at any depth, in the order in which they were dumped, and each other file with why it is none."""
    recordings: list[Recording] = []
    refused: list[tuple[str, str]] = []
    with reading_file(path):
        if (folder := folder_of(Path(path))) is None:
            raise FormatError("this is one file. Give the folder that holds the run's tensors.")
        members = sorted(files_in(folder))
        true_names = dict(row for each in members if each.name.lower() == _MAPPING for row in _mapping(folder / each))
    for member in members:
        note_source(folder / member)
        if member.name.lower() == _MAPPING:
            continue
        try:
            recordings += _in_file(folder, member, true_names)
        except (FormatError, OSError) as error:
            refused.append((str(member), str(error)))
    return sorted(recordings, key=lambda each: (each.time, not each.is_input)), refused


def _mapping(file: Path) -> Iterator[tuple[str, str]]:
    """A name that is too long for a file is replaced by digits, and this table gives it back."""
    for line in file.read_text(encoding="utf-8-sig", errors="replace").splitlines():
        if len(cells := [cell.strip('" \t,;') for cell in re.split(r"[,;\t]", line, maxsplit=1)]) == 2:
            yield cells[0], cells[1]


def _in_file(folder: Path, member: PurePosixPath, true_names: dict[str, str]) -> list[Recording]:
    label, place, name = str(member), str(member.parent), true_names.get(member.name, member.name)
    if name.startswith("Opdebug."):
        raise FormatError("it is the device's record of an overflow, and holds no tensor.")
    if member.suffix.lower() == ".npy":
        stem = name[: -len(member.suffix)]
        named = Recording(label, place, partial(_read_npy, folder, member), stem)
        if converted := _CONVERTED.fullmatch(stem):
            dump = re.fullmatch(_DUMP, true_names.get(converted["dump"], converted["dump"]))
            node, time = (dump["node"], int(dump["time"])) if dump else (converted["dump"], 0)
            is_input, number = converted["side"] == "input", int(converted["number"])
            read = partial(_read_npy, folder, member, converted["layout"])
            return [named._replace(read=read, node=node, is_input=is_input, number=number, time=time)]
        if reference := _REFERENCE.fullmatch(stem):
            return [named._replace(node=reference["node"], number=int(reference["number"]))]
        return [named]
    if test_data := _TEST_DATA.fullmatch(name):
        from graphtools.formats.onnx.values import read_tensor_file

        stem, array = read_tensor_file(folder / member)
        named = Recording(label, place, partial(Stored, array), stem or None, is_of_graph=True)
        return [named._replace(is_input=test_data["side"].lower() == "input", number=int(test_data["number"]))]
    if not (dump := _RAW.fullmatch(name)):
        raise FormatError("it is neither an .npy file nor named as a dump is: TYPE.NAME.TASK.STREAM.TIME.")
    node, slots = read_slots(folder / member)
    return [
        Recording(
            f"{label} ({'input' if slot.is_input else 'output'} {slot.number})",
            place,
            lambda slot=slot: read_slot(folder / member, slot),  # type: ignore[misc]
            None,
            node or dump["node"],
            slot.is_input,
            slot.number,
            int(dump["time"] or 0),
            slot.origin,
            dump["kind"],
        )
        for slot in slots
    ]


def _read_npy(folder: Path, member: PurePosixPath, layout: str | None = None) -> Stored:
    """It takes the folder, since an unpacked archive lasts only while that is held."""
    try:
        array = numpy.lib.format.open_memmap(folder / member, mode="r")
    except (ValueError, EOFError, OverflowError) as error:
        raise FormatError(f"it is no .npy file of a plain array ({error}).") from error
    if array.dtype.kind in "VMm":
        raise FormatError(f"its type, {array.dtype}, is none that a tensor has. Save it as float32.")
    return Stored(numpy.array(array), layout)
