"""Build: type tensors and operations into tables, and see the graph that they make."""

from functools import partial

import pandas
import streamlit as st

from graphtools import Descriptor, Graph, check_graph, save
from graphtools.builder import list_tensors
from graphtools.ui.browser_session import send_to_slicer
from graphtools.ui.canvas import show_graph
from graphtools.ui.pages.build.tables import Typed, examples
from graphtools.ui.transfer.outbox import download_button, file_stem, written_bytes
from graphtools.ui.widgets import alert, errors_shown, show_error, show_success
from graphtools.ui.widgets.frames import findings_table

_MOST_ALERTS = 6


def show() -> None:
    left, right = st.columns([1.2, 1], gap="medium")
    with left:
        typed = _header()
        _editors(typed)
    typed.build()
    with right:
        _actions(typed)
        show_graph(typed.graph, key="build", height=400, badges=_badges(typed.graph))
        with st.container(key="build_findings", gap="xsmall"):
            _findings(typed)
        _id_table(typed.graph)


def _header() -> Typed:
    state = st.session_state
    if "build_typed" not in state:
        state["build_typed"] = Typed.of_example(next(iter(examples())))

    def start_over() -> None:
        state["build_typed"] = Typed.of_example(state["build_example"])
        state["build_name"] = state["build_typed"].name

    typed: Typed = state["build_typed"]
    state.setdefault("build_name", typed.name)
    state.setdefault("build_example", typed.example)
    with st.container(horizontal=True):
        typed.name = st.text_input("Graph name", key="build_name")
        st.selectbox(
            "Start from", list(examples()), key="build_example", on_change=start_over, help="Replaces the tables."
        )
    return typed


def _editors(typed: Typed) -> None:
    inputs, outputs = st.columns([2.2, 1], gap="small")
    for place, table, hint in (
        (inputs, "inputs", "Click the blank row of a table to add one."),
        (outputs, "outputs", ""),
        (st.container(), "operations", "A new name is an internal tensor. Writing a name again makes a new version."),
        (st.container(), "reshapes", "`0` keeps a dimension, `-1` takes the rest, `d0*d1` multiplies the source's."),
    ):
        with place, st.container(key=f"table_{table}", gap="xsmall"):
            st.markdown(f"**{table.capitalize()}**" + (f" &nbsp; :gray[{hint}]" if hint else ""))
            typed.edit(table)


def _actions(typed: Typed) -> None:
    graph, is_stale = typed.graph, typed.error is not None
    file_name = f"{file_stem(graph)}.json"
    saved = partial(written_bytes, file_name, partial(save, graph))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Dashed: a write waits for a read.", width="stretch")
        download_button("Download graph", saved, file_name, disabled=is_stale)
        if st.button("Send to slicer", type="primary", icon=":material/content_cut:", disabled=is_stale):
            with errors_shown():
                send_to_slicer(graph, file_name)


def _badges(graph: Graph) -> dict[str, str]:
    """A node shows its worst finding, and those come first."""
    return {finding.node: finding.severity for finding in reversed(check_graph(graph)) if finding.node}


def _findings(typed: Typed) -> None:
    if typed.error:
        show_error(typed.error)
        st.caption("The picture and the ids are those of the last graph that could be built.")
        return
    findings = check_graph(typed.graph)
    if not findings:
        show_success("No findings.")
    for finding in findings[:_MOST_ALERTS]:
        alert(finding.severity, finding.message)
    if rest := findings[_MOST_ALERTS:]:
        with st.expander(f"{len(rest)} more"):
            findings_table(rest)


def _id_table(graph: Graph) -> None:
    def shape(descriptor: Descriptor) -> str:
        return "" if descriptor.is_blank else str(descriptor)

    rows = []
    for tensor in list_tensors(graph):
        users = ", ".join(tensor.writers), ", ".join(tensor.readers)
        rows.append((tensor.id, tensor.name, tensor.kind, shape(tensor.descriptor), *users))
        rows += [(tensor.id, name, "view", shape(view), "", "") for name, view in tensor.views.items()]
    frame = pandas.DataFrame(rows, columns=["Id", "Name", "Kind", "Shape", "Written by", "Read by"])
    with st.container(key="table_ids", gap="xsmall"):
        st.markdown("**Tensor ids**")
        st.dataframe(
            frame,
            hide_index=True,
            row_height=28,
            height="content" if len(rows) < 20 else 560,
            column_config={"Id": st.column_config.NumberColumn(width=40, pinned=True)},
        )
