"""The Dataflow page: tune a pipeline's batching and alignment, and watch what becomes of a trace."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import streamlit as st

from graphtools import Finding, Graph, GraphToolsError, Port, check_graph, save
from graphtools.dataflow import Simulation, Trace, expand_batches, node_badges, simulate
from graphtools.ui.browser_session import page_notes, send_to_slicer, session_memo
from graphtools.ui.canvas import show_graph
from graphtools.ui.kept import kept, kept_views, undo_buttons
from graphtools.ui.pages.dataflow import results, sidebar, timeline, tuning
from graphtools.ui.state import Notes
from graphtools.ui.state.pipeline_tuning import PipelineTuning
from graphtools.ui.transfer.outbox import download_button, written_bytes
from graphtools.ui.widgets import badge, counted, errors_shown, plain
from graphtools.ui.widgets.findings import findings_table

_PURPOSE = "Plays a trace of messages through a DataFlow pipeline, to tune its batching and alignment without a device."
_MOST_LISTED = 40
_EXPANDING = "Put in the nodes that GE's compiler adds."


def show() -> None:
    notes = page_notes("dataflow")
    with st.sidebar:
        with st.container(horizontal=True, gap="xsmall"):
            undo_buttons(notes.journal)
        if (given := sidebar.choose_pipeline(notes)) is not None:
            graph, source, subgraph = given
            pipeline = PipelineTuning(
                graph, replace(notes, section=f"{source.run} {source.member} {subgraph}"), session_memo()
            )
            make_trace = sidebar.choose_trace(notes, graph, is_sample=bool(source.sample))
            shown = _graph_to_show(notes, pipeline, source.title)
    st.caption(_PURPOSE)
    if given is None:
        st.info("Upload a dataflow graph in the sidebar.")
        return
    _header(pipeline, source.title)
    findings = check_graph(pipeline.tuned)
    picture, panel = st.columns([1, 2.7], gap="small")
    with picture:
        faulty = [each.node for each in findings if each.node and each.severity == "error"]
        clicked = show_graph(shown, key="dataflow", height=500, badges=node_badges(shown), lit=faulty)
    run = None
    with panel:
        chosen = tuning.show(pipeline, clicked)
        with errors_shown():
            if make_trace is None:
                st.info("Upload a trace in the sidebar, or have one generated.")
            else:
                run = _simulated(pipeline, make_trace, chosen)
        if run is None and findings:
            tuning.point_to_alignment(pipeline.tuned, chosen)
            _show_findings(findings)
    if run:
        _views(notes, run, findings, chosen)


def _graph_to_show(notes: Notes, pipeline: PipelineTuning, title: str) -> Graph:
    """The tuned graph, expanded if asked, with the ways to take it elsewhere."""
    shown = pipeline.tuned
    with st.container(), errors_shown():
        if kept(st.toggle, "Expand batch nodes", notes, "flow_expand", False, help=_EXPANDING):
            shown = session_memo().get("expanded", expand_batches, shown)
    saved = partial(written_bytes, "pipeline.json", partial(save, shown))
    download_button("Download this graph", saved, "pipeline.json", width="stretch")
    if st.button("Send to slicer", icon=":material/content_cut:", width="stretch"):
        send_to_slicer(shown, title, notes)
    return shown


def _header(pipeline: PipelineTuning, title: str) -> None:
    counts: Counter[str] = Counter(finding.severity for finding in check_graph(pipeline.tuned))
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        st.markdown(f"**{plain(title)}**", width="content")
        badges = [badge(each, counted(counts[each], each)) for each in ("error", "warning") if counts[each]]
        st.markdown(" ".join(badges) or ":green-badge[passes the check]", width="stretch")
        is_untouched = pipeline.tuned is pipeline.original
        st.button(
            "Reset settings", type="tertiary", icon=":material/undo:", on_click=pipeline.reset, disabled=is_untouched
        )


def _simulated(pipeline: PipelineTuning, make_trace: Callable[[], Trace], chosen: Port | None) -> Simulation:
    trace, before, memo = make_trace(), None, session_memo()
    with suppress(GraphToolsError):  # tuning may have mended the graph; then there is nothing to compare with
        before = memo.get("before", simulate, pipeline.original, trace)
    run = before if before and pipeline.tuned is pipeline.original else memo.get("run", simulate, pipeline.tuned, trace)
    results.show_figures(run, before, chosen)
    with st.container(key="flow_timeline"):
        timeline.show(run, chosen, pipeline.notes)
    listed = {finding.message for finding in check_graph(pipeline.tuned)}
    for warning in run.warnings:
        if warning not in listed:
            st.caption(f":orange[:material/warning:] {plain(warning)}")
    return run


def _show_findings(findings: Sequence[Finding]) -> None:
    """Sentences rather than a table, which would cut them short."""
    if not findings or len(findings) > _MOST_LISTED:
        findings_table(findings, "dataflow_findings")
        return
    lines = (f"{badge(each.severity, each.rule)} {plain(each.message)}" for each in findings)
    st.markdown("  \n".join(lines))


def _views(notes: Notes, run: Simulation, findings: Sequence[Finding], chosen: Port | None) -> None:
    views: dict[str, Callable[[], None]] = {
        "Findings": lambda: _show_findings(findings),
        "Inputs": lambda: results.show_inputs(run),
        "Deliveries": lambda: results.show_deliveries(run, chosen),
        "Undelivered": lambda: results.show_incidents(run),
        "Trace": lambda: results.show_trace(run),
    }
    kept_views(notes, "flow_view", views)
