"""A CSV file as scripts and spreadsheets save it: any usual delimiter and decimal mark, titles, and empty rows."""

import csv
import math
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TextIO

from graphtools import limits
from graphtools.errors import FormatError

_MOST_LINES_ABOVE_HEADER = 50
_OTHER_MARK = {".": ",", ",": "."}
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_UNIT = re.compile(r"(?<=\d)[^\d.,]+$")
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}([{group} '’\u00a0\u202f]\d{{3}})+([{mark}]\d*)?")  # noqa: RUF001
    for mark, group in _OTHER_MARK.items()
}


class Sheet:
    """Columns go by their titles in lower case, with `_` for all else: "Task Duration(us)" is `task_duration_us`.

    The header is the first row that has all the columns of one of `kinds`, which then is the sheet's `kind`.
    The `numeric` columns show which decimal mark it uses. `wanted` says what the file should have been.
    """

    def __init__(self, file: Path, kinds: Sequence[Sequence[str]], numeric: Collection[str], wanted: str) -> None:
        limits.check_file_size(file.stat().st_size)
        self._file, self._numeric = file, numeric
        self._header_line, self._delimiter, self.header, self.kind = self._find_header(kinds, wanted)
        for name in (*self.kind, *numeric):
            self.require_single(name)

    def require_single(self, column: str) -> None:
        if self.header.count(column) > 1:
            raise FormatError(f"line {self._header_line}: there are several columns {column!r}. Keep one.")

    @contextmanager
    def _open(self) -> Iterator[TextIO]:
        try:
            with self._file.open(encoding="utf-8-sig", newline="") as text:
                yield text
        except UnicodeDecodeError as error:
            raise FormatError("is not UTF-8 text. Save it as 'CSV UTF-8'.") from error

    def _find_header(self, kinds: Sequence[Sequence[str]], wanted: str) -> tuple[int, str, list[str], Sequence[str]]:
        nearest = ""
        with self._open() as text:
            for number in range(1, _MOST_LINES_ABOVE_HEADER + 1):
                line = text.readline(csv.field_size_limit())
                for delimiter in ",;\t|":
                    cells = next(csv.reader([line], delimiter=delimiter), [])
                    names = [re.sub(r"[\W_]+", "_", cell.casefold()).strip("_") for cell in cells]
                    for kind in kinds:
                        if not (lacking := [name for name in kind if name not in names]):
                            return number, delimiter, names, kind
                        if not nearest and len(lacking) < len(kind):
                            nearest = f"there is no column {lacking[0]!r}. The header has {', '.join(names):.200}."
        raise FormatError(nearest or f"no header row names the columns {wanted}")

    def rows(self) -> Iterator[tuple[int, dict[str, str]]]:
        """The filled cells of each row that has any, by column."""
        with self._open() as text:
            lines = islice(text, self._header_line, None)
            rows = csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True, strict=True)
            try:
                for row in rows:
                    line, cells = self._header_line + rows.line_num, list(map(str.strip, row))
                    if any(cells[len(self.header) :]):
                        cause = f"there are more cells than columns. Put quotes round a cell with {self._delimiter!r}."
                        raise FormatError(f"line {line}: {cause}")
                    if any(cells):
                        yield line, {name: cell for name, cell in zip(self.header, cells, strict=False) if cell}
            except csv.Error as error:
                raise FormatError(f"line {self._header_line + rows.line_num}: not valid CSV: {error}.") from error

    def number(self, cells: dict[str, str], name: str) -> float:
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
        texts = (_UNIT.sub("", cells.get(name, "")) for _, cells in self.rows() for name in self._numeric)
        return next(filter(None, (_mark_of(text) for text in texts if not _EITHER_WAY.fullmatch(text))), None)


def _mark_of(text: str) -> str | None:
    """The decimal mark that a number implies: its last separator, unless that one repeats."""
    position = max(text.rfind("."), text.rfind(","))
    if position < 0:
        return None
    last = text[position]
    return last if text.count(last) == 1 else _OTHER_MARK[last]
