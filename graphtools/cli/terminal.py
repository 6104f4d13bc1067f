"""Print for a person or a script. Names from a file never reach the terminal as control codes."""

import json
import sys
from collections.abc import Iterable, Sequence


def printable(value: object) -> str:
    text = "-" if value is None else str(value)
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def complain(severity: str, message: str) -> None:
    print(f"{severity}: {printable(message)}", file=sys.stderr)


def warn_about(file: object, warnings: Iterable[str]) -> None:
    for warning in warnings:
        complain("warning", f"{file}: {warning}")


def print_json(document: object) -> None:
    print(json.dumps(document, allow_nan=False))


def print_table(rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> None:
    lines = [list(map(printable, row)) for row in ([header, *rows] if header else rows)]
    widths = [min(60, max(map(len, column))) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())
