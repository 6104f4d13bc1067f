"""Where the time goes: from a profile, or from running an ONNX model here."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pandas
import streamlit as st

from graphtools.matching import NodeRef
from graphtools.navigation import name_scopes
from graphtools.timing import TimeReport
from graphtools.timing.report import Sum, Timed
from graphtools.ui.kept import kept, kept_choice
from graphtools.ui.state import Pane
from graphtools.ui.state.colours import TIME, colours
from graphtools.ui.state.measures import MOST_RUNS, RUN_HERE, TimeMeasure
from graphtools.ui.state.run_setup import file_names
from graphtools.ui.transfer.outbox import csv_download
from graphtools.ui.views import ranked
from graphtools.ui.views.measuring import colour_button, file_field, run_button, standing
from graphtools.ui.views.ranked import Ranked
from graphtools.ui.views.run_setup import inputs_button
from graphtools.ui.widgets import alert, counted, plain
from graphtools.ui.widgets.table import Column, selected_row, show_table

_SUMS = ("Nodes", "Op types", "Name scopes")
_MOST_SUMS = 1000


def show(pane: Pane) -> None:
    profile = TimeMeasure(pane)
    report = profile.report
    with st.container(gap="xsmall"):
        is_done = report is not None and not report.mismatch
        with st.expander(_title(profile) if is_done else "Where the times come from", expanded=not is_done):
            _setup(pane, profile)
        standing(profile)
        if report:
            _report(pane, profile, report)


def _title(profile: TimeMeasure) -> str:
    settings = profile.settings()
    return f"{counted(settings['runs'], 'run')} here" if "runs" in settings else plain(file_names(settings["profile"]))


def _setup(pane: Pane, profile: TimeMeasure) -> None:
    notes, way = profile.notes, profile.way
    if len(profile.ways) > 1:
        kept_choice("Times", notes, "time_way", profile.ways, label_visibility="collapsed")
    if way == RUN_HERE:
        st.caption("Times the optimised model on the first sample, on this machine's CPU, which is not a device.")
        kept(st.number_input, "Runs", notes, "time_runs", 10, min_value=1, max_value=MOST_RUNS, width=160)
    else:
        kinds = "msprof's op_summary, kernel_details.csv or onnxruntime's JSON"
        file_field(kinds, notes, "time_profile", "Path of the file, or of its folder")
        file_field("The compiled graph that ran, if not this one", notes, "time_compiled", "Path of an .om or a dump")
    settings = profile.settings()
    with st.container(horizontal=True):
        label = "Time it" if way == RUN_HERE else "Read the profile"
        run_button(pane, profile, label, TIME, bool(settings.get("profile", True)))
        if way == RUN_HERE:
            inputs_button(pane)


def _report(pane: Pane, profile: TimeMeasure, report: TimeReport) -> None:
    alert("warning" if report.mismatch else "note", report.summary)
    if not report.mismatch:
        with st.container(horizontal=True, gap="xsmall"):
            by = kept_choice("Sum by", profile.notes, "time_sums", _SUMS, label_visibility="collapsed")
            colour_button(pane, TIME)
        if by == "Nodes":
            columns = {"node": None, **_figure_columns(), "type": None, "count": None, "fused with": None}
            ranked.show(pane, colours(pane, TIME), pane.memo.get("time rows", _rows, report), "times", columns)
        else:
            _sums(pane, report, by)
    if report.unmatched:
        title = f"Matching no node: {counted(len(report.unmatched), 'row')}, {report.unmatched_share:.1%} of the time"
        with st.expander(title, expanded=bool(report.mismatch)):
            frame = (
                _frame(report, report.unmatched).drop(columns=["fused with", "graph"]).rename(columns={"node": "name"})
            )
            show_table(frame, "unmatched", _figure_columns())
            csv_download(lambda: frame, "unmatched.csv")
    st.caption(plain(" ".join(report.notes)))


def _figure_columns() -> dict[str, Any]:
    return {"share": Column("share", ".1%"), "median_us": Column("median (µs)", ",.1f")}


def _frame(report: TimeReport, entries: Sequence[Timed]) -> pandas.DataFrame:
    shares = [report.share(each.typical_us) for each in entries]
    rows = [
        (names[-1], share, median, op_type, count, total, " + ".join(names[:-1]), graph)
        for share, (names, op_type, count, median, total, _, graph) in zip(shares, entries, strict=True)
    ]
    return pandas.DataFrame(
        rows, columns=["node", "share", "median_us", "type", "count", "total_us", "fused with", "graph"]
    )


def _rows(report: TimeReport) -> Ranked:
    return Ranked(_frame(report, report.nodes), [[NodeRef(n, each.graph) for n in each.names] for each in report.nodes])


def _summed(report: TimeReport, by: str) -> list[Sum]:
    return report.by_type if by == "Op types" else report.by_name_scope


def _sums(pane: Pane, report: TimeReport, by: str) -> None:
    if not (sums := pane.memo.get("time sums", _summed, report, by)):
        st.caption("No names in this graph share a path.")
        return
    frame = pandas.DataFrame(sums, columns=["name", "total_us", "share"])
    columns = {"share": Column("share", ".1%")}
    columns["total_us"] = Column(f"in {counted(report.runs, 'typical run')} (µs)", ",.1f")
    if (row := selected_row(frame.head(_MOST_SUMS), "time_sum_rows", columns=columns)) is not None:
        name, graph = sums[row].name, pane.target
        if by == "Op types":
            pane.highlight(
                n for each in report.nodes if (each.type, each.graph) == (name, pane.subgraph) for n in each.names
            )
        else:
            pane.highlight(graph.nodes[position].name for position in name_scopes(graph).get(name, ()))
    csv_download(lambda: frame, "time_sums.csv")
