"""The links between the halves, and what else passes between them."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import pandas
import streamlit as st

from graphtools import Link, Port, Slice, SliceError
from graphtools.errors import listing
from graphtools.formats import with_export_warnings
from graphtools.runtime.recovery import is_open, what_was_recovered
from graphtools.search import Sizes
from graphtools.search.peaks import half_peaks
from graphtools.slicing.weights import half_weights, size_text
from graphtools.ui.kept import kept
from graphtools.ui.state import Pane
from graphtools.ui.state.io_mapping import is_symbolic, mapping_frame, wants_recovery
from graphtools.ui.state.run_setup import feeding
from graphtools.ui.state.sizes import sizes_so_far
from graphtools.ui.transfer.outbox import csv_download
from graphtools.ui.views.dimensions import dims_text
from graphtools.ui.views.run_setup import inputs_button
from graphtools.ui.views.summary import crossing_text, require_cut, show_warnings
from graphtools.ui.views.waiting import awaited
from graphtools.ui.widgets import alert, errors_shown, plain
from graphtools.ui.widgets.table import selected_row

_MOST_CONSUMERS = 3
_MOST_NODES_SIZED_UNASKED = 10_000


def show(pane: Pane) -> None:
    cut = require_cut(pane)
    if cut is None:
        return
    unprobed, is_probed, dims = cut, False, pane.opened.dims
    if wants_recovery(pane):
        fed = feeding(pane, of_scope=True)
        with errors_shown():
            recover = partial(fed.recovered, cut)
            cut, is_probed = (
                awaited(pane.memo, pane.work.notes, "Recovering shapes", (cut, fed.identity), recover),
                True,
            )
    sizes = _sizes(pane, cut)
    _figures(pane, unprobed, sizes)
    st.caption(crossing_text(cut, dims, sizes) + (". Select a row, or an orange edge." if cut.links else ""))
    if cut.links:
        frame = mapping_frame(cut, dims, sizes=sizes)
        shown = frame.rename(columns={"output_index": "out", "input_index": "in"})
        shown["consumers"] = [_first_few(link.consumers) for link in cut.links]
        if is_symbolic(cut):  # one column for both, to leave room for the others
            numbers = shown["bytes"].astype(object).map("{:,}".format, na_action="ignore")
            shown["bytes"] = numbers.where(numbers.notna(), shown.pop("formula"))
        if "remark" in shown:
            counts = (
                f"{count:,}" if isinstance(count, int) else count if isinstance(count, str) else ""
                for count in shown["bytes"].tolist()
            )
            shown["bytes"] = [", ".join(filter(None, pair)) for pair in zip(counts, shown.pop("remark"), strict=True)]
        links, picked = cut.links, pane.link
        rows = [row for row, link in enumerate(links) if picked and link.input_index == picked.input_index]
        selected_row(shown, "links", lambda row: pane.pick_link(None if row is None else links[row]), rows)
        if picked:
            _list_consumers(picked)
        with st.container(horizontal=True, vertical_alignment="center"):
            csv_download(lambda: frame, "io_mapping.csv")
            if cut.graph.traits.can_run and not is_probed and any(map(is_open, cut.boundary.produced.values())):
                why = "Runs the sliced half to learn the types and ranks that the file leaves open."
                st.button(
                    "Recover shapes",
                    help=why,
                    on_click=pane.work.notes.choose,
                    args=("cut_to_probe", pane.cut_inputs, "Recover shapes"),
                )
            is_run = cut.graph.traits.can_run and any(map(is_open, unprobed.boundary.produced.values()))
            if is_symbolic(cut) or is_run or (sizes and sizes.dims):
                inputs_button(pane, "any size", takes_inputs=is_run)
    if is_probed:
        alert("note", what_was_recovered(unprobed, cut))
    _others(pane, cut)
    show_warnings(with_export_warnings(cut), is_open=is_probed)


def _first_few(ports: Sequence[Port]) -> str:
    rest = len(ports) - _MOST_CONSUMERS
    return ", ".join(map(str, ports[:_MOST_CONSUMERS])) + (f" and {rest:,} more" if rest > 0 else "")


def _list_consumers(link: Link) -> None:
    if len(link.consumers) > _MOST_CONSUMERS:
        st.caption(f"Read by {plain(listing(map(str, link.consumers), 30))}")


def _sizes(pane: Pane, cut: Slice) -> Sizes | None:
    """Sizing all of a very large graph would hold up every cut, so that waits until it is asked for."""
    if len(cut.graph.nodes) > _MOST_NODES_SIZED_UNASKED and not kept(
        st.toggle, "Size every tensor, for each half's peak", pane.work.notes, "mapping_sizes", False
    ):
        return None
    return sizes_so_far(pane)


def _figures(pane: Pane, cut: Slice, sizes: Sizes | None) -> None:
    count, weights, peaks = cut.chosen.count(1), half_weights(cut), ["", ""]
    if sizes:
        at_least = "at least " if sizes.has_gaps else ""
        with suppress(SliceError):  # a broken graph may have a cut but no running order
            peaks = [
                f" · peak {at_least}{size_text(each)}" for each in pane.memo.get("half_peaks", half_peaks, cut, sizes)
            ]
    halves = zip(("Sliced", "Remaining"), (count, len(cut.chosen) - count), weights, peaks, strict=True)
    for column, (side, nodes, size, peak) in zip(st.columns(2), halves, strict=True):
        column.markdown(f"**{side}** {nodes:,} of {len(cut.chosen):,} nodes  \n{size_text(size)} of weights{peak}")
    if sizes and (sizes.dims or sizes.varying):
        at = [f"at {plain(dims_text(sizes.dims))}"] if sizes.dims else []
        st.caption(f"The peaks are {' and '.join([*at, 'on the data of one run'] if sizes.varying else at)}.")


def _others(pane: Pane, cut: Slice) -> None:
    rows = [
        *(("copied source", name, "") for name in cut.boundary.copied),
        *(("control edge", source, target) for source, target in cut.boundary.control),
    ]
    if rows:
        st.caption(plain("Also shared: sources copied into the remaining graph, and orderings that cross the cut."))
        row = selected_row(pandas.DataFrame(rows, columns=["kind", "node", "runs before"]), "others")
        if row is not None:
            pane.highlight(filter(None, rows[row][1:]))
