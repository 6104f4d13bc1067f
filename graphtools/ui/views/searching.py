"""What the Find cut and Chain tabs share: tensor sizes, and their few controls."""

import streamlit as st

from graphtools.errors import listing
from graphtools.navigation.names import origin_note
from graphtools.navigation.short_names import without_repeats
from graphtools.search import Sizes, tensor_sizes
from graphtools.slicing.weights import weight_bytes
from graphtools.ui.kept import kept
from graphtools.ui.state import Pane
from graphtools.ui.views.dimensions import dims_fields, dims_text, set_dims
from graphtools.ui.widgets import plain

_MOST_WEIGHTS_RUN_UNASKED = 200 * 10**6
_MOST_OPTIONS = 5000


def current_sizes(pane: Pane) -> Sizes:
    graph, notes = pane.target, pane.work.notes
    if "search_runs" not in notes:
        notes["search_runs"] = sum(weight_bytes(graph)) <= _MOST_WEIGHTS_RUN_UNASKED
    dims = {name: max(size, 1) for name, size in set_dims(pane).items()}  # at 0, every cut would look free
    with st.spinner("Sizing the tensors"):
        return pane.memo.get("sizes", tensor_sizes, graph, dims, probe=notes["search_runs"])


def sizes_editor(pane: Pane, sizes: Sizes) -> None:
    """What the estimates rest on, where there is anything to choose."""
    notes, can_run = pane.work.notes, pane.target.traits.can_run
    if not sizes.dims and not can_run:
        return
    title = f"Estimated at {dims_text(sizes.dims)}" if sizes.dims else "Sizes"
    title += " · model not run" if can_run and not sizes.may_run else ""
    with st.popover(plain(title), icon=":material/straighten:", type="tertiary", key="search_sizes"):
        dims_fields(pane, {name: f"{size} assumed" for name, size in sizes.dims.items()})
        if can_run:
            kept(st.toggle, "Run the model to find its shapes", notes, "search_runs", sizes.may_run)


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
