"""Where the memory goes: live bytes along the running order, a compiler's plan, and what each block holds and does."""

from collections.abc import Callable

import pandas
import streamlit as st

from graphtools import Port, find_symbols
from graphtools.drawing.diagram import elide
from graphtools.memory import MemoryUse
from graphtools.memory.buffers import Buffer
from graphtools.memory.loads import Load, block_loads, node_loads
from graphtools.navigation import name_scopes
from graphtools.outline.contents import parameters_text
from graphtools.slicing.weights import size_text
from graphtools.symbols import format_symbol
from graphtools.ui.kept import kept_choice
from graphtools.ui.state import Pane
from graphtools.ui.state.sizes import memory_at
from graphtools.ui.transfer.outbox import csv_download
from graphtools.ui.views.memory_charts import MOST_BLOCKS, chart, live_bars, plan_blocks
from graphtools.ui.views.searching import current_sizes, sizes_editor
from graphtools.ui.widgets import alert, plain
from graphtools.ui.widgets.table import Column, selected_row

_LIVE, _BY_BLOCK, _BY_NODE = _TABLES = "Live tensors", "By block", "By node"
_MOST_CLASHES = 5
_COUNT = ",.0f"


def show(pane: Pane) -> None:
    sizes = current_sizes(pane)
    with st.spinner("Counting the bytes"):
        use = memory_at(pane, sizes)
    with st.container(gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
            st.markdown(_totals(use), width="content")
            sizes_editor(pane, sizes)
        for warning in sizes.warnings:
            alert("warning", warning.message)
        _verdict(use)
        place = _number(pane, "memory_place", len(use.order))
        if use.peak_bytes:
            _pictures(pane, use, use.peak_place if place is None else place)
        _table(pane, use, use.peak_place if place is None else place)
        st.caption(plain(" ".join(use.notes)))


def _totals(use: MemoryUse) -> str:
    peak, macs = size_text(use.peak_bytes), parameters_text(sum(filter(None, use.macs)))
    peak = f"at least {peak}" if use.is_lower_bound else peak
    macs = f"at least {macs}" if use.uncounted else macs
    return f"**Peak** {peak} · **Weights** {size_text(use.weight_bytes)} · **Multiply-accumulates** {macs}"


def _verdict(use: MemoryUse) -> None:
    if plan := use.plan:
        st.markdown(f"**Planned** {use.planned_text} · **Clashes** {use.clashes_text}")
        for clash in plan.clashes[:_MOST_CLASHES]:
            alert("error", clash)
        if plan.not_checked:
            st.caption(plain(f"Not checked: {'; '.join(plan.not_checked)}."))


def _number(pane: Pane, name: str, count: int) -> int | None:
    """What was last clicked in a picture of this graph. A session file can hold anything."""
    number = pane.work.dump_notes.get(name)
    return number if type(number) is int and 0 <= number < count else None


def _pictures(pane: Pane, use: MemoryUse, place: int) -> None:
    cut, notes = pane.cut, pane.work.dump_notes
    sliced = (number + 1 for number, block in enumerate(use.order) if cut and cut.chosen[block[0]])
    edge, block = max(sliced, default=None), _number(pane, "memory_block", len(use.buffers))

    def look_at(number: int) -> None:
        notes.update(memory_place=number, memory_block=None)
        pane.select(use.node_at(number))

    def pick(number: int) -> None:
        notes["memory_block"] = number
        pane.select(use.buffers[number].node)
        pane.work.notes["symbol"] = _symbol(pane, use.buffers[number])

    def picture(name: str, frame: pandas.DataFrame, picked: int | None, on_click: Callable[[int], None]) -> None:
        # With what is picked in its key, a picture forgets its last click, so that the same place can be clicked again.
        key, is_map = f"memory_{name}_{place}_{block}", name == "address"

        def clicked() -> None:
            for point in st.session_state[key]["selection"].get("clicked") or ():
                on_click(int(point["number"]))

        height, spec = 220 if is_map else 130, chart(name, len(use.order), edge, picked, is_map=is_map)
        with st.container(key=f"memory_{name}", height=height + 10, border=False):
            st.vega_lite_chart(frame, spec, key=key, on_select=clicked, selection_mode="clicked", height=height)

    marked = " The dashed line follows the last sliced node." if edge else ""
    st.caption(f"Live bytes along the running order. Click to see what is live there.{marked}")
    picture("live", pane.memo.get("live_bars", live_bars, use), place, look_at)
    if use.is_planned:
        picture("address", pane.memo.get("plan_blocks", plan_blocks, use), block, pick)
        if block is None or use.buffers[block].node != pane.selected:
            most = f" Only the {MOST_BLOCKS:,} largest are drawn." if len(use.buffers) > MOST_BLOCKS else ""
            st.caption(
                f"The plan's blocks; grey ones are scratch. Click one to select its tensor and its symbol.{most}"
            )
        else:
            own = use.buffers[block]
            pane.highlight(own.ports or [own.node])
            st.markdown(f"**{plain(elide(own.name(use.graph), 60))}** {_symbol(pane, own)}  \n{plain(use.told(own))}")


def _symbol(pane: Pane, buffer: Buffer) -> str:
    """That of the buffer's first tensor. Scratch has none."""
    if not buffer.ports or buffer.node not in pane.scope.graph.positions:
        return ""
    symbols, port = find_symbols(pane.graph, pane.rules, strict=False), buffer.ports[0]
    return format_symbol(symbols.symbol(symbols.endpoint(port.node, "out", port.number, graph=pane.scope.label)) or 0)


def _table(pane: Pane, use: MemoryUse, place: int) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        which = kept_choice("Table", pane.work.notes, "memory_table", _TABLES, label_visibility="collapsed")
        if which == _LIVE and use.order:
            at = "At the peak" if place == use.peak_place else size_text(use.live[place])
            st.caption(f"{at}: {plain(elide(use.node_at(place), 30))}", width="stretch")
            if place != use.peak_place:
                st.button("Peak", type="tertiary", on_click=pane.work.dump_notes.update, args=({"memory_place": None},))
        frame, lit = pane.memo.get("memory_table", _rows, use, which, place)
        csv_download(lambda: frame, "memory.csv")
    columns = {name: Column(name, _COUNT) if frame[name].dtype == "float64" else None for name in frame.columns}
    if len(frame) and (row := selected_row(frame, "memory", columns=columns)) is not None:
        pane.highlight(lit(row))


def _rows(use: MemoryUse, which: str, place: int) -> tuple[pandas.DataFrame, Callable[[int], list[str | Port]]]:
    """A table, and what each of its rows lights up."""
    graph = use.graph
    if which == _LIVE:
        live = use.live_at(place)
        cells = ((each.name(graph), float(each.size or 0), use.node_at(each.last)) for each in live)
        frame = pandas.DataFrame(cells, columns=["tensor", "bytes", "lives until"])
        return frame, lambda row: [*live[row].ports] or [live[row].node]
    loads: list[Load] = (block_loads if which == _BY_BLOCK else node_loads)(use.shapes)
    loads = [each for each in loads if any(each[1:]) or each.macs is None]
    frame = pandas.DataFrame(loads, columns=["name", "weight bytes", "parameters", "macs"])

    def nodes(row: int) -> list[str | Port]:
        name = loads[row].name
        return [name] if which == _BY_NODE else [graph.nodes[position].name for position in name_scopes(graph)[name]]

    return frame.astype(dict.fromkeys(frame.columns[1:], "float64")), nodes
