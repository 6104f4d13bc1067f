"""What the Find cut, Chain and Memory views share: tensor sizes, and their few controls."""

import streamlit as st

from graphtools import GraphToolsError
from graphtools.errors import listing
from graphtools.navigation.names import origin_note
from graphtools.navigation.short_names import without_repeats
from graphtools.search import Sizes
from graphtools.ui.kept import kept
from graphtools.ui.state import Pane
from graphtools.ui.state.sizes import SIZING, inferred_sizes, measuring
from graphtools.ui.views.dimensions import dims_text
from graphtools.ui.views.run_setup import inputs_button
from graphtools.ui.views.waiting import awaited
from graphtools.ui.widgets import plain

_MOST_OPTIONS = 5000


def current_sizes(pane: Pane) -> Sizes:
    if not (asked := measuring(pane)):
        with st.spinner(SIZING):
            return inferred_sizes(pane)
    try:
        return awaited(pane.memo, pane.work.notes, SIZING, *asked)
    except GraphToolsError:
        _editor(pane, None, may_run=True)  # in which to give other inputs, or to do without the run
        raise


def sizes_editor(pane: Pane, sizes: Sizes) -> None:
    """What the estimates rest on, where there is anything to choose."""
    title = f"Estimated at {dims_text(sizes.dims)}" if sizes.dims else "Sizes"
    title += " · model not run" if pane.target.traits.can_run and not sizes.may_run else ""
    _editor(pane, title, may_run=sizes.may_run)


def _editor(pane: Pane, title: str | None, *, may_run: bool) -> None:
    popover = inputs_button(pane, "assumed", title, takes_inputs=may_run)
    if popover and pane.target.traits.can_run:
        with popover:
            kept(st.toggle, "Run the model to find its shapes", pane.work.notes, "search_runs", may_run)


def node_picker(pane: Pane, label: str, key: str, placeholder: str) -> list[str]:
    """A list of names of nodes. In a large graph they are typed, or taken from the canvas."""
    graph, selected = pane.target, pane.selected
    chosen = pane.work.notes.texts(key)
    at_hand = [*chosen, *([] if selected is None else [selected]), *pane.cut_names[:20]]
    offered = list(dict.fromkeys([*at_hand, *(graph.positions if len(graph.nodes) <= _MOST_OPTIONS else ())]))
    # With "select all" on offer, an exact name and Enter would take every near match.
    kept(
        st.multiselect,
        label,
        pane.work.notes,
        key,
        [],
        options=offered,
        placeholder=placeholder,
        accept_new_options=True,
        select_all=False,
    )
    for note in filter(None, (origin_note(graph, name) for name in chosen[:20])):
        st.caption(plain(note))
    return chosen


def is_adopted(pane: Pane, names: tuple[str, ...]) -> bool:
    return not pane.work.exact and set(pane.cut_names) == set(names)


def cut_row(pane: Pane, names: tuple[str, ...], sends: str, key: str, why: str | None = None) -> None:
    """What a cut sends and where it is, with the button that makes it the current cut."""
    text, button = st.columns([5, 2], vertical_alignment="center", gap="xsmall")
    text.markdown(f"**{plain(sends)}** after {plain(listing(map(without_repeats, names), 2))}", help=why and plain(why))
    is_current = is_adopted(pane, names)
    button.button(
        "Current cut" if is_current else "Cut here",
        key=key,
        icon=":material/check:" if is_current else ":material/content_cut:",
        disabled=is_current,
        on_click=pane.set_cut,
        args=(names,),
        width="stretch",
    )
