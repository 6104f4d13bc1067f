"""The sidebar's list of cut nodes, and the choice of stage."""

import streamlit as st

from graphtools.errors import listing
from graphtools.navigation import search_names
from graphtools.navigation.names import origin_note
from graphtools.slicing import STAGES
from graphtools.ui.kept import kept, key_showing, undo_buttons, when_changed
from graphtools.ui.state import Pane
from graphtools.ui.state.work import MOST_LISTED_NAMES
from graphtools.ui.widgets import counted, plain

# Every option travels to the browser on every click.
_MOST_OPTIONS = 1000
_MOST_MATCHES = 50

_STAGE_NOTES = {
    "map": "1. map: one input per crossing edge",
    "replace": "2. replace: constants are copied",
    "merge": "3. merge: one input per tensor",
    "describe": "4. describe: the finished cut",
}


def _search(pane: Pane) -> None:
    """A search of all nodes on the server. A click on a match adds it to the cut."""
    looks = {"type": "search", "live": True, "placeholder": "Search nodes", "label_visibility": "collapsed"}
    text = kept(st.text_input, "Find a node to cut after", pane.work.notes, "node_filter", "", **looks)
    if not text.strip():
        return
    found = pane.memo.get("offered", search_names, pane.target, text, _MOST_MATCHES + 1)
    chosen = {*pane.cut_names, *pane.work.names}
    with st.container(key="node_matches", gap=None):
        for name in dict.fromkeys(found[:_MOST_MATCHES]):
            st.button(
                plain(name),
                key=f"once_match {name}",
                type="tertiary",
                icon=":material/check:" if name in chosen else ":material/content_cut:",
                disabled=name in chosen,
                on_click=lambda name=name: pane.edit_cut([*pane.cut_names, name]),
                wrap=True,
            )
    if len(found) > _MOST_MATCHES:
        st.caption(f"The first {_MOST_MATCHES} matches. Type more to narrow them.")
    elif found:
        st.caption(f"{counted(len(found), 'node')} found.")
    else:
        st.caption("No node here has that in its name or type.")


def show(pane: Pane) -> None:
    state, graph = st.session_state, pane.target
    is_large = len(graph.nodes) > _MOST_OPTIONS
    names = pane.cut_names
    unlisted, listed = names[:-MOST_LISTED_NAMES], names[-MOST_LISTED_NAMES:]
    state["stage"] = pane.opened.stage
    # The list's own search sees only its options, and so would deny that the other nodes of a large graph exist.
    offered = [] if is_large else pane.memo.get("offered", search_names, graph, "", _MOST_OPTIONS)
    # A list that has not heard of a cut made on the canvas would send its old value, and so take the cut back.
    key = key_showing("cut_list", list(listed), None)
    st.container(key="cut_names").multiselect(
        "Cut after",
        dict.fromkeys([*listed, *offered]),
        key=key,
        on_change=when_changed("cut_list", lambda chosen: pane.edit_cut([*unlisted, *chosen])),
        placeholder="No node yet" if is_large else "Search nodes",
        filter_mode=None if is_large else "fuzzy",
        disabled=is_large and not pane.cut_names,
        select_all=False,
        wrap=True,
    )
    with st.container():
        if unlisted:
            st.caption(f"The cut has {len(unlisted):,} more nodes. Change those on the canvas.")
        if is_large:
            _search(pane)
        notes = {name: note for name in pane.work.names if (note := origin_note(graph, name))}
        for note in list(notes.values())[:3]:
            st.caption(plain(note))
        if absent := [name for name in pane.absent_names if name not in notes]:
            st.caption(f"Not in this graph: {plain(listing(absent, 3))}")
    with st.container(horizontal=True, gap="xsmall"):
        undo_buttons(pane.journal, pane.undo, pane.redo)
        st.button("Clear", on_click=pane.set_cut, args=((),), disabled=not pane.work.names, width="stretch")
    st.toggle(
        "Exactly these nodes",
        key=key_showing("exact", pane.work.exact, None),
        on_change=when_changed("exact", lambda exact: pane.set_cut(pane.work.names, exact=exact)),
        help="Off, the sliced graph also takes the cut nodes' ancestors and every graph input.",
    )
    st.selectbox(
        "Stop after stage",
        STAGES,
        format_func=_STAGE_NOTES.__getitem__,
        key="stage",
        help="A cut is made in four steps. Stop early only to see what one step does, or to compare it with another"
        " tool's. The last gives halves that are ready to run.",
        on_change=lambda: setattr(pane.opened, "stage", state["stage"]),
    )
