"""What is wrong with the graph, and how each of its nodes runs."""

import streamlit as st

from graphtools import check_graph
from graphtools.checks.atc import check_for_atc
from graphtools.formats.atc.obstacles import foreign_cause
from graphtools.tables import finding_table
from graphtools.ui.kept import kept, kept_choice
from graphtools.ui.state import Pane
from graphtools.ui.transfer.outbox import csv_download
from graphtools.ui.views import glance
from graphtools.ui.widgets import plain
from graphtools.ui.widgets.findings import findings_table


def show(pane: Pane) -> None:
    parts = {"Findings": _findings, "Nodes": glance.show}
    parts[kept_choice("Show", pane.work.notes, "checks_part", list(parts), label_visibility="collapsed")](pane)


def _findings(pane: Pane) -> None:
    for_atc = not foreign_cause(pane.graph) and kept(st.toggle, "For ATC", pane.work.notes, "checks_atc", False)
    findings = (check_for_atc if for_atc else check_graph)(pane.graph)
    finding = findings_table(findings, "findings", can_select=True, graph=pane.graph)
    if not findings:
        st.caption("Checked: dangling inputs, repeated names, cycles, missing subgraphs, and descriptors across edges.")
        return
    if finding is None:
        st.caption("Select a row to see its node.")
    elif finding.graph not in (None, pane.scope.label):
        st.button(f"Open {plain(finding.graph)}", on_click=pane.enter, args=(finding.graph,))
    elif finding.node is not None:
        pane.highlight([finding.node])
    csv_download(lambda: finding_table(findings, pane.graph), "findings.csv")
