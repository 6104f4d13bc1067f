"""A table of findings."""

from collections.abc import Sequence

from graphtools import Finding, Graph
from graphtools.tables import finding_table
from graphtools.ui.widgets import show_success
from graphtools.ui.widgets.table import selected_row, show_table


def findings_table(
    findings: Sequence[Finding], key: str, can_select: bool = False, graph: Graph | None = None
) -> Finding | None:
    """Returns the selected row's finding. Given their graph, rows say where in the model each node lies."""
    if not findings:
        show_success("No findings.")
        return None
    frame = finding_table(findings, graph).dropna(axis="columns", how="all")
    if not can_select:
        show_table(frame, key)
        return None
    row = selected_row(frame, key)
    return None if row is None else findings[row]
