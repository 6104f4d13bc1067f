"""A trace of messages, from CSV as scripts and spreadsheets save it."""

from __future__ import annotations

import csv
import math
import os
import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

from graphtools import limits
from graphtools.errors import FormatError, LimitError, did_you_mean
from graphtools.formats.opening.reading import blaming

MAX_MESSAGES = 2_000_000
FLAGS = ("EOS", "SEG", "EMPTY", "RAISE")
NO_FLAGS: frozenset[str] = frozenset()

_MOST_LINES_ABOVE_HEADER = 50
_TIMES = ("time_ms", "start_ms", "end_ms")
_COLUMNS = ("input", *_TIMES, "flags", "transaction", "label", "shape", "dtype")
_OTHER_MARK = {".": ",", ",": "."}
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}([{group} '’\u00a0\u202f]\d{{3}})+([{mark}]\d*)?")  # noqa: RUF001
    for mark, group in _OTHER_MARK.items()
}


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
    file = Path(path)
    with blaming(file):
        limits.check_file_size(file.stat().st_size)
        try:
            table = _Table(file)
            messages = table.messages()
        except UnicodeDecodeError as error:
            raise FormatError("is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    return Trace(messages, str(file), tuple(f"{file}: {warning}" for warning in table.warnings()))


class _Table:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._header_line, self._delimiter, self._header = self._find_header()
        for name in _COLUMNS:
            if self._header.count(name) > 1:
                raise FormatError(f"line {self._header_line}: there are several columns {name!r}. Keep one.")

    def _open(self) -> TextIO:
        return self._file.open(encoding="utf-8-sig", newline="")

    def _find_header(self) -> tuple[int, str, list[str]]:
        """The first row that names both required columns also tells the delimiter."""
        nearest: list[str] = []
        with self._open() as text:
            for number in range(1, _MOST_LINES_ABOVE_HEADER + 1):
                line = text.readline(csv.field_size_limit())
                for delimiter in ",;\t|":
                    cells = next(csv.reader([line], delimiter=delimiter), [])
                    names = [re.sub(r"[\W_]+", "_", cell.casefold()).strip("_") for cell in cells]
                    if {"input", "time_ms"} <= set(names):
                        return number, delimiter, names
                    if not nearest and {"input", "time_ms"} & set(names):
                        nearest = names
        if nearest:
            lacking = "time_ms" if "input" in nearest else "input"
            raise FormatError(f"there is no column {lacking!r}. The header has {', '.join(nearest):.200}.")
        raise FormatError("no header row names the columns 'input' and 'time_ms'. A trace is a CSV file with both.")

    def warnings(self) -> list[str]:
        absent = [name for name in _COLUMNS if name not in self._header]
        unknown = (name for name in self._header if name and name not in _COLUMNS)
        return [f"column {name!r} is not used.{did_you_mean(name, absent)}" for name in unknown]

    def _rows(self) -> Iterator[tuple[int, dict[str, str]]]:
        """The filled cells of each row that has any, by column."""
        with self._open() as text:
            lines = islice(text, self._header_line, None)
            rows = csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True, strict=True)
            try:
                for row in rows:
                    line, cells = self._header_line + rows.line_num, list(map(str.strip, row))
                    if any(cells[len(self._header) :]):
                        cause = f"there are more cells than columns. Put quotes round a cell with {self._delimiter!r}."
                        raise FormatError(f"line {line}: {cause}")
                    if any(cells):
                        yield line, {name: cell for name, cell in zip(self._header, cells, strict=False) if cell}
            except csv.Error as error:
                raise FormatError(f"line {self._header_line + rows.line_num}: not valid CSV: {error}.") from error

    def messages(self) -> tuple[Message, ...]:
        messages = []
        for line, cells in self._rows():
            try:
                messages.append(self._message(line, cells))
            except FormatError as error:
                raise FormatError(f"line {line}: {error}") from error
            check_message_count(len(messages))
        return tuple(messages)

    def _message(self, line: int, cells: dict[str, str]) -> Message:
        for name in ("input", "time_ms"):
            if name not in cells:
                raise FormatError(f"{name} is empty. Every message needs one.")
        return Message(
            cells["input"],
            self._number(cells, "time_ms"),
            self._number(cells, "start_ms") if "start_ms" in cells else None,
            self._number(cells, "end_ms") if "end_ms" in cells else None,
            _flags(cells["flags"]) if "flags" in cells else NO_FLAGS,
            self._whole(cells, "transaction") if "transaction" in cells else None,
            self._whole(cells, "label") if "label" in cells else 0,
            _shape(cells["shape"]) if "shape" in cells else None,
            cells["dtype"].lower() if "dtype" in cells else None,
            line,
        )

    def _whole(self, cells: dict[str, str], name: str) -> int:
        number = self._number(cells, name)
        if number < 0 or number != int(number):
            raise FormatError(f"{name} is {cells[name]!r}. It must be a whole number, 0 or more.")
        return int(number)

    def _number(self, cells: dict[str, str], name: str) -> float:
        text = cells[name]
        if text.isdecimal() and len(text) <= 20:
            return int(text)
        if _EITHER_WAY.fullmatch(text):
            mark = self._decimal_mark or ("." if "." in text and self._delimiter != ";" else None)
        else:
            mark = _mark_of(text) or "."
        if mark is None:
            cause = "could be thousands or a fraction. Save the numbers without separators, or with another precision."
            raise FormatError(f"{name} is {text!r}, which {cause}")
        plain = re.sub(rf"[^\d{mark}+-]", "", text) if _GROUPED[mark].fullmatch(text) else text
        try:
            number = float(plain.replace(mark, ".").replace("−", "-"))
        except ValueError:
            number = math.nan
        if not abs(number) < 1e20:
            raise FormatError(f"{name} is {text!r:.60}, which is not a plain number.")
        return int(number) if number.is_integer() else number

    @cached_property
    def _decimal_mark(self) -> str | None:
        """As shown by the first number that can be read only one way."""
        texts = (cells.get(name, "") for _, cells in self._rows() for name in _TIMES)
        return next(filter(None, (_mark_of(text) for text in texts if not _EITHER_WAY.fullmatch(text))), None)


def _mark_of(text: str) -> str | None:
    """The decimal mark that a number implies: its last separator, unless that one repeats."""
    position = max(text.rfind("."), text.rfind(","))
    if position < 0:
        return None
    last = text[position]
    return last if text.count(last) == 1 else _OTHER_MARK[last]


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
