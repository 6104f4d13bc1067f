"""What a pane's canvas is coloured by."""

from collections.abc import Callable
from pathlib import Path

from graphtools import Graph, GraphToolsError
from graphtools.drawing import NodeValues
from graphtools.ui.colouring import facts
from graphtools.ui.colouring.measured import figures_of, node_errors, node_times
from graphtools.ui.colouring.own import OwnValues, read_own_values
from graphtools.ui.state.measures import ErrorMeasure, TimeMeasure
from graphtools.ui.state.pane import Pane
from graphtools.ui.state.readings import stamp_of
from graphtools.ui.state.run_setup import file_notes, given_file
from graphtools.ui.state.sizes import memory_at, sizes_so_far

CUT, OUTPUT_BYTES, TIME, ERROR, OWN = "the cut", "output bytes", "time", "error", "your CSV"
LIVE_BYTES, OPERATIONS = "live bytes", "operations"
SIZED = (OUTPUT_BYTES, LIVE_BYTES, OPERATIONS)
"""The choices that depend on the dimensions."""
_FACTS: dict[str, Callable[[Graph], NodeValues]] = {
    "weight bytes": facts.weights,
    "engine": facts.engines,
    "stream": facts.streams,
    "dynamic shape": facts.dynamic_shapes,
    "op kind": facts.op_kinds,
}
CHOICES = (CUT, "op kind", *SIZED, "weight bytes", "engine", "stream", "dynamic shape", TIME, ERROR, OWN)
MADE_IN = {TIME: "Time", ERROR: "Error"}
"""The view in which the user measures the values of a choice."""


def colour_choice(pane: Pane) -> str:
    return choice if (choice := file_notes(pane).get("colour_by")) in CHOICES else CUT


def colour_by(pane: Pane, choice: str) -> None:
    if choice in CHOICES and choice != colour_choice(pane):
        file_notes(pane).choose("colour_by", None if choice == CUT else choice, f"colouring by {choice}")


def colours(pane: Pane, choice: str | None = None) -> NodeValues | None:
    """The values of a choice, or of the current one: the same object until they change. None if there are none yet."""
    try:
        return colours_or_refusal(pane, choice)
    except GraphToolsError:  # the canvas must still be drawn, and the Ranking view says why
        return None


def colours_or_refusal(pane: Pane, choice: str | None = None) -> NodeValues | None:
    choice, graph, memo = choice or colour_choice(pane), pane.target, pane.memo
    if choice in _FACTS:
        return _FACTS[choice](graph)
    if choice == LIVE_BYTES:
        return memo.get(choice, facts.live_bytes, memory_at(pane, sizes_so_far(pane)))
    if choice in SIZED:
        return memo.get(choice, facts.output_bytes if choice == OUTPUT_BYTES else facts.operations, sizes_so_far(pane))
    if choice == TIME and (times := TimeMeasure(pane).report) and not times.mismatch:
        return memo.get(choice, node_times, times, pane.subgraph)
    # Only the tensors of the root are compared, and a subgraph may repeat their names.
    if choice == ERROR and pane.subgraph is None and (errors := ErrorMeasure(pane).report):
        offered, figure = memo.get("figures", figures_of, errors), file_notes(pane).get("figure")
        return memo.get(choice, node_errors, errors, figure if figure in offered else offered[0])
    return own.values if choice == OWN and (own := own_values(pane)) else None


def own_values(pane: Pane) -> OwnValues | None:
    source = given_file(file_notes(pane), "own_values")
    return pane.memo.get(OWN, _read, pane.target, source.path, stamp_of(source)) if source else None


def _read(graph: Graph, file: Path, stamp: object) -> OwnValues:
    """With the stamp among its arguments, a file that has been rewritten is read again."""
    return read_own_values(graph, file)
