"""The part of a table that is on show: its rows found, sorted and paged, and their cells as text."""

from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import pandas
from pandas.api.types import is_bool, is_bool_dtype, is_numeric_dtype

from graphtools.navigation.short_names import short_names

ROWS_A_PAGE = 100
_MOST_CHARACTERS = 2000


class Column(NamedTuple):
    """`format` is Python's, such as ".1%"."""

    title: str | None = None
    format: str | None = None
    help: str | None = None
    text: Callable[[Any], str] | None = None
    """Writes each cell, where no format would do. The column still sorts by its values."""


def row_order(frame: pandas.DataFrame, find: str = "", sort: tuple[int, bool] | None = None) -> pandas.Index:
    """The numbers of the rows that hold the text. `sort` is a column's number, and whether it descends.

    >>> row_order(pandas.DataFrame({"node": ["Add_1", "mul", "add"], "bytes": [9, 2, 10]}), "add", (1, True)).tolist()
    [2, 0]
    """
    frame = frame.reset_index(drop=True)
    if find:
        holds = frame.astype(str).apply(lambda cells: cells.str.contains(find, case=False, regex=False))
        frame = frame.loc[(holds & frame.notna()).any(axis="columns")]
    if sort is None:
        return frame.index
    cells = frame.iloc[:, sort[0]]
    keys = cells if is_numeric_dtype(cells) else cells.map(str, na_action="ignore")
    return keys.sort_values(ascending=not sort[1], kind="stable").index


def sheet(frame: pandas.DataFrame, columns: Mapping[str, Column | None]) -> list[dict[str, Any]]:
    """Each column with its heading and its texts, and in full those that were shortened."""
    described = []
    for name, cells in frame.items():
        column = columns.get(str(name)) or Column()
        values = [None if is_blank else cell for cell, is_blank in zip(cells.tolist(), cells.array.isna(), strict=True)]
        texts = [column.text(cell) if column.text else _text(cell, column.format) for cell in values]
        shared, shorts = short_names(texts)
        described.append(
            {
                "title": column.title or str(name).replace("_", " "),
                "help": column.help,
                "isNumber": is_numeric_dtype(cells) and not is_bool_dtype(cells),
                "shared": shared,
                "texts": shorts,
                "full": {place: text for place, text in enumerate(texts) if text != shorts[place]},
            }
        )
    return described


def _text(cell: object, style: str | None) -> str:
    if cell is None:
        return ""
    if is_bool(cell):
        return "yes" if cell else "no"
    if isinstance(cell, Real):
        is_whole = isinstance(cell, Integral) or (abs(float(cell)) < 2**53 and float(cell).is_integer())
        return format(cell, style or ("," if isinstance(cell, Integral) else ",.0f" if is_whole else ",.10g"))
    text, half = str(cell), _MOST_CHARACTERS // 2
    return text if len(text) <= _MOST_CHARACTERS else f"{text[:half]}…{text[-half:]}"
