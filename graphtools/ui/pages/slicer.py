"""The slicer: a graph to click on, and views of what the cut does."""

from importlib import import_module
from typing import Any

import streamlit as st

from graphtools import summarise
from graphtools.builder.draft import declaration_of
from graphtools.model import scopes
from graphtools.ui import graph_panel
from graphtools.ui.browser_session import follow_address, slicer_state, write_address
from graphtools.ui.kept import key_showing, when_changed
from graphtools.ui.sidebar import cut_picker, downloads, session_file, source_picker
from graphtools.ui.state import Pane
from graphtools.ui.state.run_setup import feeding
from graphtools.ui.state.slicer import SlicerState
from graphtools.ui.state.tabs import TAB_OF, TABS
from graphtools.ui.views import region
from graphtools.ui.views.interrupting import stoppable
from graphtools.ui.widgets import errors_shown, plain, progress_in, show_error

_MOST_NODES_FOR_HALVES_FIRST = 5000
_LAYOUTS = {"beside": ":material/vertical_split: Beside", "below": ":material/horizontal_split: Below"}


def show() -> None:
    # Every region exists on every run: an element inserted above a canvas would remount it.
    header, messages = st.container(), st.empty()
    progress = progress_in(messages)
    is_new_tab = "slicer" not in st.session_state
    slicer = slicer_state(progress)
    pane = slicer.pane
    follow_address(slicer, progress)
    source_picker.open_requested(slicer, progress)
    messages.empty()
    pane.highlight(())
    before = _shown_state(pane)
    st.sidebar.empty()  # so that it has its width from the start
    sidebar = st.sidebar.container()
    if not is_new_tab:
        _sidebar(pane, sidebar)
    with header:
        _header(slicer)
    problems = [problem for problem in (pane.error, pane.refusal) if problem]
    if problems or pane.graph.warnings:
        with messages.container(key="notice"):
            for problem in problems:
                show_error(problem)
            if not problems:
                st.caption(f":orange[:material/warning:] {plain(' '.join(pane.graph.warnings)[:400])}")
    _panels(slicer)
    if is_new_tab:  # the browser would otherwise load and draw all these widgets before the first picture
        _sidebar(pane, sidebar)
    write_address(slicer)
    if _shown_state(pane) != before:
        st.rerun()


def _sidebar(pane: Pane, place: Any) -> None:
    with place:
        source_picker.show(pane)
        cut_picker.show(pane)
        downloads.show(pane)
        region.button(pane)
        with errors_shown():
            session_file.show(pane)


def _shown_state(pane: Pane) -> object:
    return pane.scope, pane.cut_names, pane.work.exact, pane.opened.stage


def _header(slicer: SlicerState) -> None:
    pane = slicer.pane
    summary, lineage = summarise(pane.graph), pane.scope.lineage
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        if pane.subgraph is None:
            st.markdown(f"**{plain(pane.opened.source.title)}**", width="content")
        else:
            st.button(
                plain(pane.opened.source.title),
                type="tertiary",
                icon=":material/arrow_back:",
                on_click=pane.enter,
                args=(None,),
            )
            for scope in lineage[:-1]:
                if scope.graph is not pane.graph:
                    label = f"› {plain(scope.label)}"
                    st.button(label, type="tertiary", on_click=pane.enter, args=(scope.label,))
            st.markdown(f"› **{plain(pane.scope.label)}**", width="content")
        st.caption(f"{summary.format} · {len(pane.scope.graph.nodes):,} nodes", width="stretch")
        if summary.graphs > 1:
            _subgraph_picker(pane)
        st.session_state["layout"] = slicer.layout = slicer.layout if slicer.layout in _LAYOUTS else "beside"
        st.segmented_control(
            "Views beside or below the graph",
            _LAYOUTS,
            format_func=_LAYOUTS.__getitem__,
            required=True,
            key="layout",
            on_change=lambda: setattr(slicer, "layout", st.session_state["layout"]),
            label_visibility="collapsed",
        )


def _subgraph_picker(pane: Pane) -> None:
    labels = [scope.label for scope in scopes(pane.graph)[1:1001]]
    key = key_showing("subgraph", pane.subgraph if pane.subgraph in labels else None, None)
    st.selectbox(
        "Subgraph",
        labels,
        index=None,
        key=key,
        on_change=when_changed("subgraph", pane.enter),
        placeholder="Open a subgraph",
        label_visibility="collapsed",
        width=230 if pane.subgraph is None else 140,  # the breadcrumb then has the name
    )


def _panels(slicer: SlicerState) -> None:
    pane, is_beside = slicer.pane, slicer.layout == "beside"
    picture, views = st.columns([1.08, 1], gap="small") if is_beside else (st.container(), st.container())
    holder, floating = views.container(key=f"views_{slicer.layout}"), st.empty()
    tab, name = (holder.container(), "region") if region.is_open(pane) else _tabs(slicer, holder)

    def open_view(view: str) -> None:
        slicer.view = view
        region.close(pane)

    def show_picture() -> None:
        with picture, errors_shown():
            graph_panel.show(pane, graph_panel.FULL_HEIGHT if is_beside else "62vh", open_view)

    def show_view() -> None:
        with tab, errors_shown(), stoppable(floating, [name, pane.place]):
            feeding(pane).limited(import_module(f"graphtools.ui.views.{name}").show)(pane)

    # A view may light nodes up, so it goes first. The halves never do, and must not delay the recolouring.
    if name == "halves" and pane.cut:
        show_picture()
        show_view()
    elif pane.is_drawn:
        show_view()
        show_picture()
    else:  # nor must any view delay the first picture of a graph
        show_picture()
        lit = pane.lit
        show_view()
        if pane.lit != lit:
            st.rerun()


def _tabs(slicer: SlicerState, holder: Any) -> tuple[Any, str]:
    """Where the open view goes, and its module. A tab of several views opens on the one that it showed last."""
    pane, notes = slicer.pane, slicer.notes
    offered = [view for view in TAB_OF if view != "Tensor ids" or declaration_of(pane.graph)]
    # The halves of a large graph take a while to build, so they are not what a click leads to unasked.
    is_large = len(pane.target.nodes) > _MOST_NODES_FOR_HALVES_FIRST
    if slicer.view not in offered:
        slicer.view = "Halves"
    if is_large and not slicer.was_large and slicer.view == "Halves":
        slicer.view = "IO mapping"
    slicer.was_large = is_large

    def views_in(title: str) -> list[str]:
        return [view for view in TABS[title] if view in offered]

    def go(title: str) -> None:
        views = views_in(title) if title in TABS else [title]
        slicer.view = last if (last := notes.get(f"view in {title}")) in views else views[0]

    def row(parent: Any, titles: list[str], title: str, key: str) -> Any:
        if st.session_state.get(key) != title:
            st.session_state[key] = title
        return parent.tabs(titles, key=key, on_change=lambda: go(st.session_state[key]))[titles.index(title)]

    title = TAB_OF[slicer.view]
    tab = row(holder, list(TABS), title, "tab")
    if len(views := views_in(title)) > 1:
        tab, notes[f"view in {title}"] = row(tab, views, slicer.view, f"view in {title}"), slicer.view
    return tab, TABS[title][slicer.view]
