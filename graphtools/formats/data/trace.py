"""A trace of messages, from CSV as scripts and spreadsheets save it."""

from __future__ import annotations

import os
import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from graphtools.errors import FormatError, LimitError, did_you_mean
from graphtools.formats.data.sheet import Sheet
from graphtools.formats.opening.reading import reading_file

MAX_MESSAGES = 2_000_000
FLAGS = ("EOS", "SEG", "EMPTY", "RAISE")
NO_FLAGS: frozenset[str] = frozenset()

_TIMES = ("time_ms", "start_ms", "end_ms")
_COLUMNS = ("input", *_TIMES, "flags", "transaction", "label", "shape", "dtype")


class Message(NamedTuple):
    """One row of a trace. What is None takes a default when simulated. `line` is its place in the file."""

    input: str
    time_ms: float
    start_ms: float | None = None
    end_ms: float | None = None
    flags: frozenset[str] = NO_FLAGS
    transaction: int | None = None
    label: int = 0
    shape: tuple[int, ...] | None = None
    dtype: str | None = None
    line: int | None = None


class Trace(NamedTuple):
    """Messages in any order. Results refer to them by position."""

    messages: tuple[Message, ...]
    source: str = "the trace"
    warnings: tuple[str, ...] = ()


def check_message_count(count: int) -> None:
    if count > MAX_MESSAGES:
        raise LimitError(f"the trace is past the limit of {MAX_MESSAGES:,} messages.")


def read_trace(path: str | os.PathLike[str]) -> Trace:
    """Read a CSV file with the columns `input` and `time_ms`, and any of the other fields of `Message`.

    >>> from graphtools.formats.opening.samples import SAMPLE_FOLDER
    >>> read_trace(SAMPLE_FOLDER / "dataflow_trace.csv").messages[0][:2]
    ('camera', 0)
    """
    with reading_file(path):
        sheet = Sheet(
            Path(path), [("input", "time_ms")], _TIMES, "'input' and 'time_ms'. A trace is a CSV file with both."
        )
        for name in _COLUMNS:
            sheet.require_single(name)
        messages = []
        for line, cells in sheet.rows():
            try:
                messages.append(_message(sheet, line, cells))
            except FormatError as error:
                raise FormatError(f"line {line}: {error}") from error
            check_message_count(len(messages))
    absent = [name for name in _COLUMNS if name not in sheet.header]
    unknown = (name for name in sheet.header if name and name not in _COLUMNS)
    warnings = (f"{Path(path)}: column {name!r} is not used.{did_you_mean(name, absent)}" for name in unknown)
    return Trace(tuple(messages), str(Path(path)), tuple(warnings))


def _message(sheet: Sheet, line: int, cells: dict[str, str]) -> Message:
    for name in ("input", "time_ms"):
        if name not in cells:
            raise FormatError(f"{name} is empty. Every message needs one.")
    return Message(
        cells["input"],
        sheet.number(cells, "time_ms"),
        sheet.number(cells, "start_ms") if "start_ms" in cells else None,
        sheet.number(cells, "end_ms") if "end_ms" in cells else None,
        _flags(cells["flags"]) if "flags" in cells else NO_FLAGS,
        _whole(sheet, cells, "transaction") if "transaction" in cells else None,
        _whole(sheet, cells, "label") if "label" in cells else 0,
        _shape(cells["shape"]) if "shape" in cells else None,
        cells["dtype"].lower() if "dtype" in cells else None,
        line,
    )


def _whole(sheet: Sheet, cells: dict[str, str], name: str) -> int:
    number = sheet.number(cells, name)
    if number < 0 or number != int(number):
        raise FormatError(f"{name} is {cells[name]!r}. It must be a whole number, 0 or more.")
    return int(number)


@lru_cache
def _flags(text: str) -> frozenset[str]:
    words = frozenset(re.findall(r"\w+", text.upper())) - {"0", "NONE"}
    if unknown := words.difference(FLAGS):
        raise FormatError(f"there is no flag {min(unknown)!r:.60}. The flags are {', '.join(FLAGS)}.")
    return words


@lru_cache
def _shape(text: str) -> tuple[int, ...]:
    sizes = re.findall(r"[^\sxX×,;]+", text.strip("[]()"))
    if not all(size.isdecimal() and len(size) < 19 for size in sizes):
        raise FormatError(f"shape is {text!r:.60}. Write it as 3x224x224.")
    return tuple(map(int, sizes))
