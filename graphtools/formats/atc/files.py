"""A graph as an .air file for ATC: mended, with what is still wrong, and with its command line."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from graphtools.errors import FormatError
from graphtools.formats.atc.command import model_command
from graphtools.formats.atc.mending import Mend, mended
from graphtools.formats.atc.obstacles import foreign_cause, obstacles, untyped_outputs
from graphtools.formats.plumbing.operators import TENSORFLOW, foreign_operators
from graphtools.formats.saving.staging import staged
from graphtools.formats.saving.writing import own_ending, write
from graphtools.model import Finding, Graph, per_graph
from graphtools.model.arguments import checks_graphs
from graphtools.registry import format_named, format_writing

AIR, PB = "air", "pb"
_REMEDY = "Exporting for ATC mends this"


@dataclass(frozen=True, eq=False)
class AtcFile:
    """`graph` is what to write. `problems` are what could not be mended, each with its remedy."""

    graph: Graph = field(repr=False)
    mends: tuple[Mend, ...]
    problems: tuple[Finding, ...]

    @property
    def errors(self) -> list[Finding]:
        """The problems for which ATC would refuse or misread the file."""
        return [problem for problem in self.problems if problem.severity == "error"]

    def to_json(self, path: str | os.PathLike[str]) -> dict[str, Any]:
        """What there is to say of the file once it is at this path."""
        return {
            "file": str(path),
            "command": model_command(self.graph, Path(path)),
            "mended": [f"{mend.fault}: {mend.cure}." for mend in self.mends],
            "errors": [problem.message for problem in self.errors],
            "warnings": [problem.message for problem in self.problems if problem.severity != "error"],
        }


@per_graph
def for_atc(graph: Graph) -> AtcFile:
    """The graph made fit for ATC, as far as it can be. Refused if its operators are not GE's.

    >>> from graphtools import Graph
    >>> for_atc(Graph("g", attrs={"_graph_has_been_added": True})).graph.attrs
    {}
    """
    part_ending(graph, AIR)
    fit, mends = mended(graph)
    return AtcFile(fit, tuple(mends), (*obstacles(graph), *untyped_outputs(fit)))


@checks_graphs
def atc_findings(graph: Graph) -> list[Finding]:
    """What ATC would refuse or misread in a graph as it stands, mendable or not.

    >>> from graphtools import Graph
    >>> [finding.rule for finding in atc_findings(Graph("g", attrs={"_graph_has_been_added": True}, format="air"))]
    ['atc-added-mark']
    """
    if cause := foreign_cause(graph):
        return [Finding("atc-not-checked", "warning", None, f"The graph was not checked for ATC: {cause}")]
    file = for_atc(graph)
    findings = [Finding(mend.rule, "error", mend.node, f"{mend.fault}. {_REMEDY}.") for mend in file.mends]
    if format_named(graph.format) is not format_writing(f".{AIR}"):
        message = f"ATC compiles a GE graph from a binary .air file, which this is not. {_REMEDY}."
        findings.append(Finding("atc-not-air", "warning", None, message))
    return [*findings, *file.problems]


@checks_graphs
def save_for_atc(graph: Graph, path: str | os.PathLike[str]) -> dict[str, Any]:
    """Write the mended graph as an .air file. Returns its `command`, what was `mended`, `errors` and `warnings`.

    >>> import tempfile
    >>> from graphtools import load_sample
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_for_atc(load_sample("residual_network"), f"{folder}/network.air")["command"][:17]
    'atc --framework=1'
    """
    target, file = Path(path), for_atc(graph)
    with staged(target.parent, target, made_from=[graph]) as folder:
        if target.suffix.lower() != f".{AIR}":
            raise FormatError("a file for ATC must end in .air.")
        write(file.graph, folder / target.name)
    return file.to_json(target)


def part_ending(graph: Graph, format_name: str | None) -> str:
    """The ending of a graph's halves, pieces and probes: its own, or that of the format asked for."""
    if format_name is None:
        return own_ending(graph)
    if format_name == PB:
        if atc_format(graph) != PB:
            raise FormatError("this graph cannot be written as .pb: its operators are not TensorFlow's.")
        return f".{PB}"
    if format_name != AIR:
        raise FormatError(f"parts are written in the graph's own format, as {AIR!r} or {PB!r}, not as {format_name!r}.")
    if cause := foreign_cause(graph):
        raise FormatError(f"this graph cannot be written as .air for ATC: {cause}")
    return f".{AIR}"


def as_written(part: Graph, format_name: str | None) -> Graph:
    """A part as it goes into a file of the format asked for."""
    return for_atc(part).graph if format_name == AIR else part


def atc_files(parts: Mapping[str, Graph | None], folder: str | os.PathLike[str] = "") -> list[dict[str, Any]]:
    """`AtcFile.to_json` of each part, by its stem, as it lies in the folder."""
    return [atc_file(part, Path(folder, f"{stem}.{atc_format(part)}")) for stem, part in parts.items() if part]


def atc_file(part: Graph, path: str | os.PathLike[str]) -> dict[str, Any]:
    if atc_format(part) != PB:
        return for_atc(part).to_json(path)
    from graphtools.formats.atc.graphdef import graphdef_json  # loads protobuf

    return graphdef_json(part, path)


def asks_for_graphdefs(format_name: str | None) -> bool:
    return format_name == PB


def atc_format(graph: Graph) -> str | None:
    """The format in which ATC takes the graph's parts, if that is not their own."""
    return {"": AIR, TENSORFLOW: PB}.get(foreign_operators(graph))


def remarks(file: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """The severity and the text of all that a user should hear about one file, given as its JSON."""
    name = file["file"]
    yield from (("warning", f"{name}: ATC cannot take it as it is. {error}") for error in file["errors"])
    yield from (("warning", f"{name}: {warning}") for warning in file["warnings"])
    yield from (("note", f"{name}: mended. {mend}") for mend in file["mended"])


def commands_heading(files: Iterable[Mapping[str, Any]]) -> str:
    is_unset = any("${SOC_VERSION" in file["command"] for file in files)
    return f"To compile{', with SOC_VERSION set to your chip (such as Ascend310P3)' if is_unset else ''}:"
