"""The slicer's downloads. Each is made only when its button is pressed."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from graphtools import Slice, check_graph, find_symbols, zip_slice
from graphtools.drawing import to_dot, to_svg
from graphtools.formats.atc.files import PB, atc_files, atc_format
from graphtools.formats.saving.export import halves_by_stem
from graphtools.slicing.passable import passable
from graphtools.ui.state import Pane
from graphtools.ui.state.colours import colours
from graphtools.ui.state.run_setup import feeding
from graphtools.ui.state.saving import command_line
from graphtools.ui.state.work import MOST_LISTED_NAMES
from graphtools.ui.stated_types import types_popover
from graphtools.ui.transfer.atc import Files, atc_popover
from graphtools.ui.transfer.outbox import download_button
from graphtools.ui.widgets import alert


def show(pane: Pane) -> None:
    cut, fed = pane.cut, feeding(pane, of_scope=True)

    def halves() -> bytes:
        assert cut
        return zip_slice(fed.recovered(cut))

    download_button("Download both halves", halves, "halves.zip", type="primary", disabled=cut is None, width="stretch")
    format = atc_format(pane.graph)

    def for_atc() -> Slice:
        assert cut
        return passable(cut) if format == PB else cut

    def atc_halves() -> Files:
        if not cut:
            return []
        moved = for_atc()
        for note in moved.notes[len(cut.notes) :]:
            alert("warning", note.message)
        return atc_files(halves_by_stem(moved))

    atc_popover(
        "Halves for ATC",
        pane.graph,
        atc_halves,
        lambda: zip_slice(for_atc(), format=format),
        f"halves_{format}.zip",
        disabled=cut is None,
        width="stretch",
    )
    if cut:
        types_popover(pane, {link.tensor: link.descriptor for link in cut.links}, "cut", width="stretch")
    more = st.popover("More downloads", width="stretch", key="more_downloads", on_change="rerun")
    if more.open:
        with more:
            _more(pane, cut)


def _more(pane: Pane, cut: Slice | None) -> None:
    # A first picture does not wait for pandas.
    from graphtools.tables import endpoint_table, finding_table, node_table, to_csv
    from graphtools.ui.state.io_mapping import mapping_frame, wants_recovery
    from graphtools.ui.state.sizes import measured_so_far

    graph, target, rules = pane.graph, pane.target, pane.rules
    tables: dict[str, Callable[[], Any]] = {
        "nodes": lambda: node_table(graph),
        "symbols": lambda: endpoint_table(find_symbols(graph, rules, strict=False)),
        "checks": lambda: finding_table(check_graph(graph), graph),
    }
    pictures = {"graph": lambda: (target, cut.chosen if cut else None)}
    if cut:
        recovers_on = feeding(pane, of_scope=True) if wants_recovery(pane) else None
        tables = {
            "io_mapping": partial(mapping_frame, cut, pane.opened.dims, recovers_on, measured_so_far(pane)),
            **tables,
        }
        pictures["sliced"] = lambda: (cut.sliced, b"\1" * len(cut.sliced.nodes))
        if not cut.is_whole:
            pictures["remaining"] = lambda: (cut.remaining or target, None)
        title = "The command that repeats this cut"
        if len(pane.cut_names) > MOST_LISTED_NAMES:
            _buttons(title, {"cut.sh": partial(str, command_line(pane))})
        else:
            st.caption(title)
            st.code(command_line(pane), language="bash", wrap_lines=True)
    _buttons("Tables", {f"{name}.csv": lambda make=make: to_csv(make()) for name, make in tables.items()})
    for ending, draw in (("svg", to_svg), ("dot", to_dot)):
        makers = {f"{name}.{ending}": lambda make=make, draw=draw: draw(*make()) for name, make in pictures.items()}
        coloured = {"graph.svg": partial(to_svg, *pictures["graph"](), values=colours(pane))} if ending == "svg" else {}
        _buttons(f"Pictures as {ending.upper()}", {**makers, **coloured})


def _buttons(title: str, files: dict[str, Callable[..., str]]) -> None:
    st.caption(title)
    with st.container(horizontal=True, gap="small"):
        for name, make in files.items():
            download_button(name, make, name, icon=None)
