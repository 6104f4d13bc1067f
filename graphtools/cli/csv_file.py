"""The --csv flag of the commands that print a table."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Sequence


def add_csv_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--csv", metavar="FILE", help="also write the whole table here")


def write_csv(arguments: Namespace, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    if arguments.csv:
        from graphtools.tables.saving import save_rows

        save_rows(columns, rows, arguments.csv)
