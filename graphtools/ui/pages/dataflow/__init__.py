"""The Dataflow page: tune a pipeline's batching and alignment, and watch what becomes of a trace."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import streamlit as st

from graphtools import Finding, Graph, GraphToolsError, Port, check_graph, save
from graphtools.dataflow import Simulation, Trace, expand_batches, node_badges, simulate
from graphtools.ui.browser_session import send_to_slicer, session_memo
from graphtools.ui.canvas import show_graph
from graphtools.ui.pages.dataflow import results, sidebar, timeline, tuning
from graphtools.ui.pages.dataflow.bench import Bench, bench_for
from graphtools.ui.transfer.outbox import download_button, written_bytes
from graphtools.ui.widgets import badge, counted, errors_shown, plain
from graphtools.ui.widgets.frames import findings_table

_MOST_LISTED = 40


def show() -> None:
    with st.sidebar:
        graph, title, is_sample = sidebar.choose_graph()
        bench = bench_for(graph)
        make_trace = sidebar.choose_trace(graph, is_sample)
        shown = _graph_to_show(bench, title)
    _header(bench, title)
    findings = check_graph(bench.tuned)
    picture, panel = st.columns([1, 2.7], gap="small")
    with picture:
        faulty = [each.node for each in findings if each.node and each.severity == "error"]
        clicked = show_graph(shown, key="dataflow", height=500, badges=node_badges(shown), lit=faulty)
    run = None
    with panel:
        chosen = tuning.show(bench, clicked)
        with errors_shown():
            run = _simulated(bench, make_trace, chosen)
        if run is None and findings:
            tuning.point_to_alignment(bench.tuned, chosen)
            _show_findings(findings)
    if run:
        _views(run, findings, chosen)


def _graph_to_show(bench: Bench, title: str) -> Graph:
    """The tuned graph, expanded if asked, with the ways to take it elsewhere."""
    shown = bench.tuned
    with st.container(), errors_shown():
        if st.toggle("Expand batch nodes", key="flow_expand", help="Put in the nodes that GE's compiler adds."):
            shown = session_memo().get("expanded", expand_batches, shown)
    saved = partial(written_bytes, "pipeline.json", partial(save, shown))
    download_button("Download this graph", saved, "pipeline.json", width="stretch")
    if st.button("Send to slicer", icon=":material/content_cut:", width="stretch"):
        send_to_slicer(shown, title)
    return shown


def _header(bench: Bench, title: str) -> None:
    counts: Counter[str] = Counter(finding.severity for finding in check_graph(bench.tuned))
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        st.markdown(f"**{plain(title)}**", width="content")
        badges = [badge(each, counted(counts[each], each)) for each in ("error", "warning") if counts[each]]
        st.markdown(" ".join(badges) or ":green-badge[passes the check]", width="stretch")
        is_untouched = bench.tuned is bench.original
        st.button(
            "Reset settings", type="tertiary", icon=":material/undo:", on_click=bench.reset, disabled=is_untouched
        )


def _simulated(bench: Bench, make_trace: Callable[[], Trace], chosen: Port | None) -> Simulation:
    trace, before, memo = make_trace(), None, session_memo()
    with suppress(GraphToolsError):  # tuning may have mended the graph; then there is nothing to compare with
        before = memo.get("before", simulate, bench.original, trace)
    run = before if before and bench.tuned is bench.original else memo.get("run", simulate, bench.tuned, trace)
    results.show_figures(run, before, chosen)
    with st.container(key="flow_timeline"):
        timeline.show(run, chosen)
    listed = {finding.message for finding in check_graph(bench.tuned)}
    for warning in run.warnings:
        if warning not in listed:
            st.caption(f":orange[:material/warning:] {plain(warning)}")
    return run


def _show_findings(findings: Sequence[Finding]) -> None:
    """Sentences rather than a table, which would cut them short."""
    if not findings or len(findings) > _MOST_LISTED:
        findings_table(findings)
        return
    lines = (f"{badge(each.severity, each.rule)} {plain(each.message)}" for each in findings)
    st.markdown("  \n".join(lines))


def _views(run: Simulation, findings: Sequence[Finding], chosen: Port | None) -> None:
    views: dict[str, Callable[[], None]] = {
        "Findings": lambda: _show_findings(findings),
        "Inputs": lambda: results.show_inputs(run),
        "Deliveries": lambda: results.show_deliveries(run, chosen),
        "Undelivered": lambda: results.show_incidents(run),
        "Trace": lambda: results.show_trace(run),
    }
    for tab, view in zip(st.tabs(list(views), key="flow_view", on_change="rerun"), views.values(), strict=True):
        if tab.open:
            with tab:
                view()
