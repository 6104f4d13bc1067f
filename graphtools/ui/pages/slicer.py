"""The slicer: a graph to click on, and views of what the cut does."""

from importlib import import_module

import streamlit as st

from graphtools import summarise
from graphtools.model import scopes
from graphtools.ui import cut_picker, downloads, graph_panel, session_file, source_picker
from graphtools.ui.address import read_address, write_address
from graphtools.ui.widgets import errors_shown, plain, show_error
from graphtools.ui.workspace import Workspace, current

_VIEWS = {
    "Halves": "halves",
    "IO mapping": "io_mapping",
    "Symbols": "symbols",
    "Checks": "checks",
    "Verify": "verify",
    "Find cut": "find_cut",
    "Chain": "chain",
    "Bisect": "bisect",
}
_MOST_NODES_FOR_HALVES_FIRST = 5000
_LAYOUTS = {"beside": ":material/vertical_split: Beside", "below": ":material/horizontal_split: Below"}


def show() -> None:
    # Every region exists on every run: an element inserted above a canvas would remount it.
    header, messages = st.container(), st.empty()

    def progress(share: float, doing: str) -> None:
        messages.progress(min(1.0, max(0.0, share)), plain(doing))

    read_address(progress)
    workspace = current()
    source_picker.open_requested(workspace, progress)
    messages.empty()
    workspace.highlight(())
    before = _shown_state(workspace)
    with st.sidebar:
        source_picker.show(workspace)
        cut_picker.show(workspace)
        downloads.show(workspace)
        with errors_shown():
            session_file.show(workspace)
    with header:
        _header(workspace)
    problems = [problem for problem in (workspace.error, workspace.refusal) if problem]
    if problems or workspace.graph.warnings:
        with messages.container(key="notice"):
            for problem in problems:
                show_error(problem)
            if not problems:
                st.caption(f":orange[:material/warning:] {plain(' '.join(workspace.graph.warnings)[:400])}")
    _panels(workspace)
    write_address(workspace)
    if _shown_state(workspace) != before:
        st.rerun()


def _shown_state(workspace: Workspace) -> object:
    return workspace.scope, workspace.cut_names, workspace.exact, workspace.stage


def _header(workspace: Workspace) -> None:
    summary, lineage = summarise(workspace.graph), workspace.scope.lineage
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        if workspace.subgraph is None:
            st.markdown(f"**{plain(workspace.title)}**", width="content")
        else:
            st.button(
                plain(workspace.title),
                type="tertiary",
                icon=":material/arrow_back:",
                on_click=workspace.enter,
                args=(None,),
            )
            for scope in lineage[:-1]:
                if scope.graph is not workspace.graph:
                    label = f"› {plain(scope.label)}"
                    st.button(label, type="tertiary", on_click=workspace.enter, args=(scope.label,))
            st.markdown(f"› **{plain(workspace.scope.label)}**", width="content")
        st.caption(f"{summary.format} · {len(workspace.scope.graph.nodes):,} nodes", width="stretch")
        if summary.graphs > 1:
            _subgraph_picker(workspace)
        st.session_state.setdefault("layout", workspace.layout if workspace.layout in _LAYOUTS else "beside")
        workspace.layout = (
            st.segmented_control(
                "Views beside or below the graph",
                _LAYOUTS,
                format_func=_LAYOUTS.__getitem__,
                required=True,
                key="layout",
                label_visibility="collapsed",
            )
            or "beside"
        )


def _subgraph_picker(workspace: Workspace) -> None:
    labels = [scope.label for scope in scopes(workspace.graph)[1:1001]]
    st.session_state["subgraph"] = workspace.subgraph if workspace.subgraph in labels else None
    st.selectbox(
        "Subgraph",
        labels,
        index=None,
        key="subgraph",
        on_change=lambda: workspace.enter(st.session_state["subgraph"]),
        placeholder="Open a subgraph",
        label_visibility="collapsed",
        width=230 if workspace.subgraph is None else 140,  # the breadcrumb then has the name
    )


def _panels(workspace: Workspace) -> None:
    is_beside = workspace.layout == "beside"
    picture, views = st.columns([1.08, 1], gap="small") if is_beside else (st.container(), st.container())
    # The halves of a large graph take a while to build, so they are not what a click leads to unasked.
    is_large = len(workspace.target.nodes) > _MOST_NODES_FOR_HALVES_FIRST
    first = workspace.view if workspace.view in _VIEWS else "Halves"
    st.session_state.setdefault(f"view_{is_large}", "IO mapping" if is_large and first == "Halves" else first)
    with views.container(key=f"views_{workspace.layout}"):
        tabs = st.tabs(list(_VIEWS), key=f"view_{is_large}", on_change="rerun")
    tab, workspace.view = next((pair for pair in zip(tabs, _VIEWS, strict=True) if pair[0].open), (tabs[0], "Halves"))
    name = _VIEWS[workspace.view]

    def show_picture() -> None:
        with picture, errors_shown():
            graph_panel.show(workspace, "calc(100vh - 128px - var(--notice-height, 0px))" if is_beside else "62vh")

    def show_view() -> None:
        with tab, errors_shown():
            import_module(f"graphtools.ui.views.{name}").show(workspace)

    # A view may light nodes up, so it goes first. The halves never do, and must not delay the recolouring.
    for step in (show_picture, show_view) if name == "halves" and workspace.cut else (show_view, show_picture):
        step()
