"""Compare: two graphs side by side, or a run's dumps stage by stage."""

import streamlit as st

from graphtools import GraphToolsError
from graphtools.ui.browser_session import page_notes
from graphtools.ui.kept import kept, kept_choice, undo_buttons
from graphtools.ui.pages.compare import canvases, change_list, details, sources, stages
from graphtools.ui.widgets import plain, progress_in, show_error

_MODES = {"Run": sources.a_run, "Two files": sources.two_files, "Optimiser": sources.an_optimiser}
_MOST_NOTES = 5


def show() -> None:
    notes = page_notes("compare")
    # Every region exists on every run: an element inserted above a canvas would remount it.
    top = st.empty()
    progress = progress_in(top)
    with st.sidebar:
        mode = kept_choice("Compare", notes, "compare_mode", list(_MODES), width="stretch")
        choices, options, remarks = st.container(), st.container(), st.container()
    with options:
        tip = "Compare ids, offsets and kernel names too."
        bookkeeping = kept(st.toggle, "Bookkeeping too", notes, "compare_bookkeeping", False, help=tip)
        with st.container(horizontal=True, gap="xsmall"):
            undo_buttons(notes.journal)
    with choices:
        read = _MODES[mode](notes)
    if read is None:
        top.info("Choose what to compare in the sidebar.", icon=":material/difference:")
        return
    try:
        shown = read(bookkeeping, progress)
    except GraphToolsError as error:
        with top:
            show_error(error)
        return
    top.empty()
    with remarks:
        for note in shown.remarks[:_MOST_NOTES]:
            st.caption(f":orange[:material/warning:] {plain(note[:400])}")
        if len(shown.remarks) > _MOST_NOTES:
            st.caption(f"And {len(shown.remarks) - _MOST_NOTES:,} more, which `graphtools history` prints.")
    _panels(shown)


def _panels(shown: sources.Shown) -> None:
    diff, notes = shown.diff, shown.notes
    listed = change_list.listed(notes, diff)
    followed = change_list.followed(notes, diff, listed)
    choice = diff.carried_here(followed)
    with st.container(gap="xsmall"):
        with st.container():
            if shown.history:
                stages.strip(notes, shown.history, diff.step, followed)
        canvases.show(shown, choice)
        left, right = st.columns(2, gap="small")
        with left:
            change_list.show(notes, diff, listed, choice)
        with right:
            details.show(shown, choice, None if choice else followed)
