"""Pick a region, see its border, and download it as a graph of its own. While open, it takes the place of the tabs."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from graphtools import Extraction, extract, runtime
from graphtools.errors import listing
from graphtools.formats.atc import single_op
from graphtools.formats.atc.files import AIR, PB, as_written, atc_files, atc_format
from graphtools.formats.saving.bundle import zipped
from graphtools.formats.saving.writing import own_ending, write
from graphtools.navigation import name_scopes, scopes_around
from graphtools.runtime.recovery import is_open as is_undescribed
from graphtools.slicing.passable import require_passable
from graphtools.slicing.weights import size_text
from graphtools.ui.kept import kept, kept_choice
from graphtools.ui.state import Pane
from graphtools.ui.state.model_inputs import inputs_of_region, model_inputs
from graphtools.ui.state.run_setup import Feeding, feeding
from graphtools.ui.stated_types import types_popover
from graphtools.ui.transfer.atc import Files, atc_popover
from graphtools.ui.transfer.outbox import download_button
from graphtools.ui.views.run_setup import inputs_button
from graphtools.ui.views.searching import node_picker
from graphtools.ui.widgets import alert, counted, plain

_WAYS = ("Nodes", "Name scope", "Between")
_MOST_OPTIONS, _MOST_HOPS = 1000, 1000


def open_region(pane: Pane, nodes: Iterable[str] = (), *, hops: int = 0) -> None:
    """Show the panel for these nodes of the open scope; with none, as it was left. Fit for an `on_click`."""
    notes = pane.work.notes
    if named := list(nodes):
        with notes.step(f"picking {listing(named, 3)} as the region"):
            notes.update(region_way="Nodes", region_nodes=named, region_hops=hops)
    notes["region_open"] = True


def button(pane: Pane) -> None:
    """Opens the panel, for the selected block, or the selected node unless that is in the region left there."""

    def on_click() -> None:
        notes = pane.work.notes
        if pane.focus.block:
            with notes.step(f"picking {pane.focus.block} as the region"):
                notes.update(region_way="Name scope", region_name_scope=pane.focus.block)
        picked = (name for side in ("nodes", "starts", "ends") for name in notes.texts(f"region_{side}"))
        open_region(pane, [pane.selected] if pane.selected and pane.selected not in picked else ())

    st.button("Extract a region", icon=":material/crop:", width="stretch", on_click=on_click, disabled=is_open(pane))


def is_open(pane: Pane) -> bool:
    return bool(pane.work.notes.get("region_open"))


def close(pane: Pane) -> None:
    pane.work.notes["region_open"] = None


def show(pane: Pane) -> None:
    notes = pane.work.notes
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("**Extract a region**", width="stretch")
        st.button("Back to the cut", icon=":material/close:", on_click=close, args=(pane,))
    way = kept_choice("Pick by", notes, "region_way", _WAYS, label_visibility="collapsed")
    wanted: dict[str, Any]
    if way == "Name scope":
        wanted = {"name_scope": _name_scope(pane)}
    elif way == "Between":
        wanted = {"starts": _nodes(pane, "region_starts", "From the outputs of")}
        wanted["ends"] = _nodes(pane, "region_ends", "To those of")
    else:
        wanted = {"nodes": _nodes(pane, "region_nodes", "Nodes")}
        label = "Also all within so many edges"
        hops = kept(st.number_input, label, notes, "region_hops", 0, min_value=0, max_value=_MOST_HOPS, width=220)
        wanted["hops"] = hops if wanted["nodes"] else 0
    if not any(wanted.values()) and pane.subgraph is None:
        st.caption("Pick above, or click a node in the graph to have it on offer. The region then lights up.")
        return
    _region(pane, pane.memo.get("region", extract, pane.typed_graph, subgraph=pane.subgraph, **wanted))


def _nodes(pane: Pane, key: str, label: str) -> list[str]:
    selected = pane.selected
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        chosen = node_picker(pane, label, key, "Search nodes, or type a name")
        st.button(
            "Add selected",
            key=f"{key}_add",
            disabled=selected is None or selected in chosen,
            on_click=pane.work.notes.choose,
            args=(key, [*chosen, selected], f"adding {selected} to the region"),
        )
    return chosen


def _name_scope(pane: Pane) -> str | None:
    """The blocks around the selected node come first, then the largest."""
    notes, known = pane.work.notes, name_scopes(pane.target)
    position = pane.target.positions.get(pane.selected or "")
    own = [] if position is None else [path for path in scopes_around(pane.target, position) if path in known]
    outermost = sorted(known, key=lambda path: -len(known[path]))[:_MOST_OPTIONS]
    typed = [path] if isinstance(path := notes.get("region_name_scope"), str) else []
    chosen: str | None = kept(
        st.selectbox,
        "Name scope",
        notes,
        "region_name_scope",
        None,
        options=list(dict.fromkeys([*own, *outermost, *typed])),
        index=None,
        placeholder="Search blocks and name scopes" if known else "This graph has no blocks",
        accept_new_options=True,
    )
    return chosen


def _region(pane: Pane, region: Extraction) -> None:
    import pandas  # the sidebar imports this module, and a first picture does not wait for pandas

    from graphtools.ui.widgets.table import show_table

    pane.highlight(region.nodes)
    can_run = region.source.traits.can_run
    with st.container(horizontal=True, vertical_alignment="center"):
        fed = feeding(pane, of_scope=True)
        download_button("Download region", fed.limited(partial(_zipped, region, fed)), "region.zip", type="primary")
        if can_run:
            given = model_inputs(pane)
            download_button(
                "Its inputs (.npz)",
                lambda: runtime.npz_bytes(inputs_of_region(region, given)),
                "region_inputs.npz",
                help=plain(f"The values that reach the region when the model runs on {given.title}: the first sample."),
            )
            inputs_button(pane)
        _for_atc(region)
        types_popover(pane, {name: described for _, name, described in region.border}, "region")
        weights = f", {size_text(region.weight_bytes)} of weights" if region.weight_bytes else ""
        st.caption(f"{counted(len(region.nodes), 'node')}{weights}", width="stretch")
    rows = [{"border": side, "tensor": name, "type": str(described)} for side, name, described in region.border]
    show_table(pandas.DataFrame(rows), "region_border")
    for warning in region.warnings:
        is_recovered = can_run and warning.rule in ("unknown-rank", "unknown-type")
        alert("warning", warning.message + (" The download runs the model to find out." if is_recovered else ""))


def _for_atc(region: Extraction) -> None:
    format = atc_format(region.root)

    def files() -> Files:
        if format == PB:
            require_passable(region.source, [*region.inputs, *region.outputs])
        return atc_files({"region": region.graph})

    def packed() -> bytes:
        return zipped(lambda folder: write(as_written(region.graph, format), folder / f"region.{format}"))

    atc_popover("For ATC", region.root, files, packed, f"region_{format}.zip")
    if format != AIR:
        return
    atc_popover(
        "Single operators",
        region.root,
        lambda: [single_op(region.graph).to_json("singleop.json")],
        lambda: single_op(region.graph).text,
        "singleop.json",
    )


def _zipped(region: Extraction, fed: Feeding) -> bytes:
    """A zip file, since weights may lie in a file of their own."""

    def write_into(folder: Path) -> None:
        given = fed.first() if any(is_undescribed(described) for *_, described in region.border) else None
        feeds = None if given is None else runtime.subgraph_feeds(region.root, region.scope, given)
        write(runtime.recover_border(region, feeds, sizes=fed.sizes).graph, folder / f"region{own_ending(region.root)}")

    return zipped(write_into)
