"""Build: type tensors and operations into tables, and see the graph that they make."""

from functools import partial
from typing import Any

import pandas
import streamlit as st

from graphtools import Descriptor, Graph, GraphToolsError, check_graph, save
from graphtools.builder import build_from_tables, list_tensors
from graphtools.builder.tables import placed_findings
from graphtools.ui.browser_session import page_notes, send_to_slicer, session_memo
from graphtools.ui.canvas import show_graph
from graphtools.ui.kept import kept, undo_buttons
from graphtools.ui.pages.build import start, tables
from graphtools.ui.state.build_tables import BuildTables
from graphtools.ui.transfer.outbox import download_button, file_stem, written_bytes
from graphtools.ui.widgets import alert, errors_shown, show_error, show_success
from graphtools.ui.widgets.findings import findings_table
from graphtools.ui.widgets.table import show_table

_PURPOSE = "Describes a graph as ATB does, by operations that read and write named tensors, and checks it as you type."
_MOST_ALERTS = 6


def show() -> None:
    typed = BuildTables(page_notes("build"))
    st.caption(_PURPOSE)
    left, right = st.columns([1.2, 1], gap="medium")
    # Long names need the whole width of the page.
    below = st.container() if tables.has_long_names(typed.tables) else None
    with left:
        header = st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall")
        with header:
            name = kept(st.text_input, "Graph name", typed.notes, "name", "", key="build_name")
            start.controls(typed)
        with st.container():
            start.about_the_file(typed)
        _editors(typed, below)
    if tables.has_long_names(typed.tables) != (below is not None):
        st.rerun()  # the tables move now, or their move would drop the next edit
    with header:  # after the editors, whose last edit it can take back
        undo_buttons(typed.notes.journal)
    graph, error = _built(name, typed)
    with right:
        _actions(graph, typed, is_stale=error is not None)
        show_graph(graph, key="build", height=400, badges=_badges(graph))
        with st.container(key="build_findings", gap="xsmall"):
            _findings(graph, typed, error)
    with below or right:
        _id_table(graph, dict(typed.notes.get("file_ids") or {}))


def _built(name: str, typed: BuildTables) -> tuple[Graph, GraphToolsError | None]:
    """The last graph that could be built, and why the tables now give none."""
    state = st.session_state
    try:
        state["build_graph"] = session_memo().get("built", build_from_tables, name, typed.tables)
    except GraphToolsError as error:
        return state.get("build_graph", Graph()), error
    return state["build_graph"], None


def _editors(typed: BuildTables, wide: Any) -> None:
    """`wide` is a container for the operations and reshapes, if they need more room than there is here."""
    inputs, outputs = (st.container(), st.container()) if wide else st.columns([2.2, 1], gap="small")
    rest = wide or st.container()
    for place, table, hint in (
        (inputs, "inputs", "Click the blank row of a table to add one."),
        (outputs, "outputs", ""),
        (rest, "operations", "A new name is an internal tensor. Writing a name again makes a new version."),
        (rest, "reshapes", "`0` keeps a dimension, `-1` takes the rest, `d0*d1` multiplies the source's."),
    ):
        with place, st.container(key=f"table_{table}", gap="xsmall"):
            st.markdown(f"**{table.capitalize()}**" + (f" &nbsp; :gray[{hint}]" if hint else ""))
            tables.edit(typed.notes, table, is_wide=wide is not None)


def _actions(graph: Graph, typed: BuildTables, is_stale: bool) -> None:
    file_name = f"{file_stem(graph)}.json"
    saved = partial(written_bytes, file_name, partial(save, graph))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Dashed: a write waits for a read.", width="stretch")
        download_button("Download graph", saved, file_name, key="download_built", disabled=is_stale)
        if st.button("Send to slicer", type="primary", icon=":material/content_cut:", disabled=is_stale):
            with errors_shown():
                send_to_slicer(graph, file_name, typed.notes)


def _badges(graph: Graph) -> dict[str, str]:
    """A node shows its worst finding, and those come first."""
    return {finding.node: finding.severity for finding in reversed(check_graph(graph)) if finding.node}


def _findings(graph: Graph, typed: BuildTables, error: GraphToolsError | None) -> None:
    if error:
        show_error(error)
        st.caption("The picture and the ids are those of the last graph that could be built.")
        return
    findings = placed_findings(check_graph(graph), graph, typed.tables)
    if not findings:
        show_success("No findings.")
    for finding in findings[:_MOST_ALERTS]:
        alert(finding.severity, finding.message)
    if rest := findings[_MOST_ALERTS:]:
        with st.expander(f"{len(rest)} more"):
            findings_table(rest, "build_findings")


def _id_table(graph: Graph, file_ids: dict[str, int]) -> None:
    def shape(descriptor: Descriptor) -> str:
        return "" if descriptor.is_blank else str(descriptor)

    rows = []
    for tensor in list_tensors(graph):
        users = ", ".join(tensor.writers), ", ".join(tensor.readers)
        rows.append((tensor.id, tensor.name, tensor.kind, shape(tensor.descriptor), *users))
        rows += [(tensor.id, name, "view", shape(view), "", "") for name, view in tensor.views.items()]
    frame = pandas.DataFrame(rows, columns=["Id", "Name", "Kind", "Shape", "Written by", "Read by"])
    if any(file_ids.get(name, number) != number for number, name, *_ in rows):
        frame.insert(1, "Id in the file", frame["Name"].map(file_ids).astype("Int64"))
    with st.container(key="table_ids", gap="xsmall"):
        st.markdown("**Tensor ids**")
        show_table(frame, "build_ids")
