"""What the commands that write files for ATC share."""

from argparse import Namespace, _ActionsContainer
from collections.abc import Iterable, Mapping
from typing import Any

from graphtools import Graph
from graphtools.cli.terminal import complain
from graphtools.formats.atc.files import AIR, PB, commands_heading, part_ending, remarks


def add_format_argument(parser: _ActionsContainer, what: str, formats: tuple[str, ...] = (AIR, PB)) -> None:
    kinds = {AIR: ".air files, mended for ATC", PB: "TensorFlow's .pb files"}
    parser.add_argument(
        "--format", choices=formats, help=f"write {what} as {', or '.join(map(kinds.__getitem__, formats))}"
    )


def check_format(arguments: Namespace, graph: Graph) -> None:
    """Refuse before any long work."""
    if arguments.format:
        part_ending(graph, arguments.format)


def tell_problems(files: Iterable[Mapping[str, Any]]) -> None:
    """Print what was mended in each file, and what was not."""
    for file in files:
        for severity, message in remarks(file):
            complain(severity, message)


def with_atc(document: Mapping[str, Any], files: list[dict[str, Any]]) -> dict[str, Any]:
    """A command's JSON with the files for ATC, and with their problems among its warnings."""
    if not files:
        return dict(document)
    problems = (message for file in files for severity, message in remarks(file) if severity != "note")
    return {**document, "warnings": [*document.get("warnings", ()), *problems], "atc": files}


def print_commands(files: list[dict[str, Any]]) -> None:
    if files:
        print("", commands_heading(files), *(file["command"] for file in files), sep="\n")
