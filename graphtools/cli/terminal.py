"""Print for a person or a script. Names from a file never reach the terminal as control codes."""

import json
import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager


def printable(value: object) -> str:
    text = "-" if value is None else str(value)
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def complain(severity: str, message: str) -> None:
    print(f"{severity}: {printable(message)}", file=sys.stderr)


def warn_about(file: object, warnings: Iterable[str]) -> None:
    for warning in warnings:
        complain("warning", f"{file}: {warning}")


class _NotePrinter(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._said:
            self._said.add(message)
            complain("note", message)


@contextmanager
def printing_notes() -> Iterator[None]:
    """Print what the library logs meanwhile, each note once."""
    logger, printer = logging.getLogger("graphtools"), _NotePrinter()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(printer)
    try:
        yield
    finally:
        logger.removeHandler(printer)
        logger.setLevel(level)


def print_json(document: object) -> None:
    print(json.dumps(document, allow_nan=False))


def print_table(rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> None:
    lines = [list(map(printable, row)) for row in ([header, *rows] if header else rows)]
    widths = [min(60, max(map(len, column))) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())
