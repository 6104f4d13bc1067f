"""The sidebar's list of cut nodes, and the choice of stage."""

import streamlit as st

from graphtools.errors import listing
from graphtools.navigation import search_nodes
from graphtools.slicing import STAGES
from graphtools.ui.widgets import plain
from graphtools.ui.workspace import Workspace

# Every option travels to the browser on every click.
_MOST_OPTIONS = 1000

_STAGE_NOTES = {
    "map": "1. map: one input per crossing edge",
    "replace": "2. replace: constants are copied",
    "merge": "3. merge: one input per tensor",
    "describe": "4. describe: the finished cut",
}


def show(workspace: Workspace) -> None:
    state, graph = st.session_state, workspace.target
    is_large = len(graph.nodes) > _MOST_OPTIONS
    state["cut_names"], state["exact"], state["stage"] = list(workspace.cut_names), workspace.exact, workspace.stage
    text = state.get("node_filter", "") if is_large else ""
    offered = workspace.memo.get("offered", search_nodes, graph, text, _MOST_OPTIONS)
    st.multiselect(
        "Cut after",
        dict.fromkeys([*workspace.cut_names, *offered]),
        key="cut_names",
        on_change=lambda: workspace.set_cut(state["cut_names"], exact=workspace.exact),
        placeholder="Search nodes",
        select_all=False,
        wrap=True,
    )
    with st.container():
        if is_large:
            label = f"The list holds {_MOST_OPTIONS:,} nodes. Narrow it to:"
            st.text_input(label, key="node_filter", placeholder="Name or type")
        if absent := workspace.absent_names:
            st.caption(f"Not in this graph: {plain(listing(absent, 3))}")
    with st.container(horizontal=True, gap="small"):
        st.button(
            "Undo", icon=":material/undo:", on_click=workspace.undo, disabled=not workspace.history, width="stretch"
        )
        st.button("Clear", on_click=workspace.set_cut, args=((),), disabled=not workspace.cut_names, width="stretch")
    st.toggle(
        "Exactly these nodes",
        key="exact",
        on_change=lambda: workspace.set_cut(workspace.cuts.get(workspace.subgraph, ()), exact=state["exact"]),
        help="Off, the sliced graph also takes the cut nodes' ancestors and every graph input.",
    )
    st.selectbox(
        "Stop after stage",
        STAGES,
        format_func=_STAGE_NOTES.__getitem__,
        key="stage",
        on_change=lambda: setattr(workspace, "stage", state["stage"]),
    )
