"""Write a table to a CSV file, whole or not at all."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas

from graphtools.errors import FormatError
from graphtools.formats.saving.staging import staged
from graphtools.tables import to_csv


def save_rows(columns: Sequence[str], rows: Iterable[Sequence[object]], path: str | os.PathLike[str]) -> None:
    file = Path(path)
    if file.is_file() and file.suffix.lower() != ".csv":
        raise FormatError(f"{file}: this file is there already, and is no CSV file. Choose another name.")
    with staged(file.parent, file) as folder:
        text = to_csv(pandas.DataFrame(list(rows), columns=list(columns), dtype=object))
        (folder / file.name).write_text(text, encoding="utf-8", newline="")
