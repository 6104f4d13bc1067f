"""Operator mapping: what each node becomes on the other side, and by which rule."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas
import streamlit as st

from graphtools.opmap import OpMapping
from graphtools.opmap.convertible import cut_before_failures
from graphtools.ui.browser_session import open_graph, page_notes, session_memo, show_in_slicer
from graphtools.ui.graph_choice import Chosen
from graphtools.ui.kept import kept, kept_views
from graphtools.ui.pages.op_mapping import node_detail, sidebar
from graphtools.ui.state import Notes
from graphtools.ui.transfer.outbox import csv_download
from graphtools.ui.widgets import badge, counted, errors_shown, plain, show_error, show_success
from graphtools.ui.widgets.table import selected_row, show_table

_PURPOSE = "Converts a GE graph to TensorFlow, or a GraphDef to GE, and shows what each node becomes and by which rule."
_HALF_OF = "opmap_half_of"
_MOST_MESSAGES = 100
_MARKS = {"error": "error: ", "warning": "warning: "}


def show() -> None:
    notes = page_notes("op_mapping")
    with st.sidebar:
        chosen, library = sidebar.choose(notes)
    st.caption(_PURPOSE)
    if chosen is None:
        st.info("Upload a graph in the sidebar.")
        return
    with st.spinner("Mapping"):
        mapping = session_memo().get("mapping", sidebar.mapped, chosen.graph, library)
        whole = mapping
        if whole.errors and notes.get(_HALF_OF) == chosen.source.address:
            with errors_shown():
                mapping = session_memo().get("half", _mapped_half, whole, library)
    with st.sidebar:
        sidebar.offer_result(mapping, notes)
    _headline(mapping, chosen)
    _ways_on(whole, mapping, chosen, notes)
    views: dict[str, Callable[[OpMapping], None]] = {
        "Nodes": partial(_nodes, notes=notes),
        f"Not in the library ({len(mapping.unmapped)})": _lacking,
        f"Findings ({len(mapping.findings)})": _findings,
        "Library": _library,
    }
    kept_views(notes, "opmap_view", {title: partial(view, mapping) for title, view in views.items()})


def _mapped_half(whole: OpMapping, library: Path | None) -> OpMapping:
    return sidebar.mapped(cut_before_failures(whole).sliced, library)


def _headline(mapping: OpMapping, chosen: Chosen) -> None:
    source, target = node_detail.side_names(mapping)
    counts = f"{len(mapping.source.nodes):,} {source} nodes become {len(mapping.graph.nodes):,} {target} nodes"
    warnings = sum(finding.severity == "warning" for finding in mapping.findings)
    if mapping.errors:
        verdict = ":red-badge[:material/error: Not every node converts]"
    elif warnings:
        verdict = f":orange-badge[:material/warning: {counted(warnings, 'warning')}]"
    else:
        verdict = ":green-badge[:material/check: Every node converts]"
    st.markdown(f"**{plain(chosen.source.title)}** &nbsp; :gray[{counts}] &nbsp; {verdict}")
    for warning in mapping.source.warnings[:2]:
        st.caption(plain(warning))
    if mapping.library.warnings:
        st.caption("Parts of the library are ignored or doubtful. The Library tab lists them.")
    for error in mapping.errors[:2]:
        show_error(error.message)


def _ways_on(whole: OpMapping, shown: OpMapping, chosen: Chosen, notes: Notes) -> None:
    """What to do about nodes that do not convert."""
    if not whole.errors:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        if shown is whole:
            why = "Cuts the graph before the nodes that do not convert, and maps what comes first."
            half = _HALF_OF, chosen.source.address, "mapping the sliced half"
            st.button("Map the sliced half", type="primary", help=why, on_click=notes.choose, args=half)
        else:
            st.markdown(
                ":orange-badge[Only the sliced half] It ends before the nodes that do not convert.", width="content"
            )
            st.button("Map the whole graph", on_click=notes.choose, args=(_HALF_OF, None, "mapping the whole graph"))
        if st.button("Open this graph in the slicer", icon=":material/content_cut:"):
            show_in_slicer(open_graph(chosen.source), notes)


def _nodes(mapping: OpMapping, notes: Notes) -> None:
    left, right = st.columns([1, 1.75], gap="medium")
    with left:
        wanted = kept(
            st.text_input,
            "Filter nodes",
            notes,
            "opmap_filter",
            "",
            placeholder="Filter by name or operator",
            icon=":material/search:",
            label_visibility="collapsed",
        )
        reports = mapping.matching(wanted)
        if not reports:
            st.caption("No node has that in its name or operator.")
            return
        rows = [(_MARKS.get(each.severity or "", "") + each.source.name, each.source.type) for each in reports]
        st.caption("Click a row to see what that node becomes.")
        with st.container(key="opmap_nodes"):
            row = selected_row(pandas.DataFrame(rows, columns=["Node", "Operator"]), "opmap_nodes")
    # Until a row is chosen, the first that fails, or is in doubt, or else the first that the library decides.
    first = max(
        reports,
        key=lambda each: (each.severity == "error", bool(each.severity and each.assumed), each.how != "built in"),
    )
    with right, st.container(key="opmap_node"):
        node_detail.show(mapping, first if row is None else reports[row])


def _lacking(mapping: OpMapping) -> None:
    if not mapping.unmapped:
        show_success("The library has an entry for every operator of this graph.")
        return
    st.caption("These keep their type, and their attributes are copied. Give each an entry to decide otherwise.")
    firsts = {each.source.type: each.source.name for each in reversed(mapping.nodes)}
    rows = [(op_type, count, firsts[op_type]) for op_type, count in mapping.unmapped.items()]
    frame = pandas.DataFrame(rows, columns=["Operator", "Nodes", "First node"])
    with st.container(key="opmap_lacking"):
        show_table(frame, "opmap_lacking")
    csv_download(lambda: frame, "unmapped_operators.csv")


def _findings(mapping: OpMapping) -> None:
    if not mapping.findings:
        show_success("No findings.")
        return
    _messages([(each.severity, each.message) for each in mapping.findings], "findings.csv")


def _messages(messages: list[tuple[str, str]], name: str) -> None:
    rows = [(badge(severity, severity), plain(text)) for severity, text in messages[:_MOST_MESSAGES]]
    node_detail.wrapped_table(rows, ["Severity", "Message"])
    if hidden := len(messages) - len(rows):
        st.caption(f"And {hidden:,} more.")
        csv_download(lambda: pandas.DataFrame(messages, columns=["Severity", "Message"]), name)


def _library(mapping: OpMapping) -> None:
    library = mapping.library
    counts = f"{len(library.entries['tf']):,} operators to TensorFlow, {len(library.entries['ir']):,} to GE"
    st.markdown(f"**{plain(library.name)}** &nbsp; :gray[{counts}]")
    if library.warnings:
        _messages([("warning", warning) for warning in library.warnings], "library_warnings.csv")
    rows = [
        (entry.label, entry.source_type, entry.target_type, entry.rewrite)
        for entry in library.entries[mapping.to].values()
    ]
    show_table(pandas.DataFrame(rows, columns=["Entry", "From", "To", "Rewrite"]), "opmap_library")
