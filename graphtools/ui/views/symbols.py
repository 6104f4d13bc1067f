"""The classes of equal ports, and why two of them are equal."""

from collections.abc import Sequence
from contextlib import suppress

import streamlit as st

from graphtools import Endpoint, GraphToolsError, Link, Port, Symbols, find_symbols
from graphtools.model import find_scope
from graphtools.symbols import RULE_SETS, Place, format_symbol
from graphtools.tables import endpoint_table, symbol_table
from graphtools.ui.kept import kept, kept_choice
from graphtools.ui.state import Pane
from graphtools.ui.state.sizes import memory_at, sizes_so_far
from graphtools.ui.transfer.outbox import csv_download
from graphtools.ui.views.dimensions import dims_text
from graphtools.ui.widgets import alert, counted, plain
from graphtools.ui.widgets.table import selected_row, show_table
from graphtools.vocabulary import ops

_MOST_CLASSES, _MOST_MEMBERS, _MOST_GRAPHS = 2000, 500, 4
_RULE_NAMES = {"edges": "Same value", "memory": "Same buffer"}


def show(pane: Pane) -> None:
    state, notes = st.session_state, pane.work.notes
    state["rules"] = pane.rules
    with st.container(horizontal=True, gap="xsmall"):
        st.segmented_control(
            "Rule set",
            RULE_SETS,
            format_func=lambda rules: f"{_RULE_NAMES[rules]} ({rules})",
            required=True,
            key="rules",
            on_change=lambda: setattr(pane, "rules", state["rules"]),
            label_visibility="collapsed",
        )
        choices = ["At the cut", "All"] if pane.cut else ["All"]
        which = kept_choice("Classes", notes, "symbol_classes", choices, label_visibility="collapsed")
    looks = {"placeholder": "Paste a symbol from a GE log", "label_visibility": "collapsed"}
    pasted = kept(st.text_input, "Symbol", notes, "symbol", "", **looks)
    symbols = find_symbols(pane.graph, pane.rules, strict=False)
    for problem in symbols.problems[:3]:
        st.warning(plain(problem.message))
    if pasted.strip():
        endpoint, doubt = symbols.read(pasted)
        if doubt:
            alert("warning", doubt)
        st.caption(f"Node id {endpoint.node_id}: {plain(symbols.place(endpoint))}")
        _class(pane, symbols, endpoint)
        return
    parted = pane.cut.parted_symbols(pane.rules) if pane.cut else set()
    links = {_symbol_of(pane, symbols, link): link for link in reversed(pane.cut.links if pane.cut else ())}
    crossing_first = sorted(parted, key=lambda symbol: (symbol not in links, Endpoint.decode(symbol)))
    listed = crossing_first if which == "At the cut" else list(symbols.classes)
    frame = symbol_table(symbols, listed[:_MOST_CLASSES])
    if which == "All" and parted:
        frame["at the cut"] = [symbol in parted for symbol in listed[:_MOST_CLASSES]]
    picked = pane.link and _symbol_of(pane, symbols, pane.link)
    rows = [listed.index(picked)] if picked in listed[:_MOST_CLASSES] else None
    # The list keeps to a few rows, so that why the ports are equal is on the screen too.
    with st.container(key="symbol_classes_list"):
        row = selected_row(
            frame, f"classes_{which}", lambda row: pane.pick_link(None if row is None else links.get(listed[row])), rows
        )
    if row is None:
        if len(listed) > _MOST_CLASSES:
            st.caption(f"The first {_MOST_CLASSES:,} of {len(listed):,} classes; More downloads has them all.")
        st.caption("Select a class to see its ports, and why they are equal.")
        csv_download(lambda: frame, "symbol_classes.csv")
    else:
        _class(pane, symbols, Endpoint.decode(listed[row]))


def _symbol_of(pane: Pane, symbols: Symbols, link: Link) -> int | None:
    """Under the rule set that is chosen. A value of an enclosing graph has its symbol there."""
    if link.source.node not in pane.scope.graph.positions:
        return link.symbol
    return symbols.symbol(symbols.endpoint(link.source.node, "out", link.source.number, graph=pane.scope.label))


def _class(pane: Pane, symbols: Symbols, endpoint: Endpoint) -> None:
    members = symbols.members(endpoint)
    places = list(map(symbols.place, members))
    here = [place for place in places if place.graph == pane.scope.label]
    elsewhere = list({place.graph: place for place in reversed(places) if place.graph != pane.scope.label}.values())
    own = (Port(place.node, place.port) if place.direction == "out" else place.node for place in here)
    pane.highlight([*own, *_owners(pane, elsewhere)])
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        symbol = format_symbol(symbols.symbol(endpoint) or 0)
        st.markdown(f"**{symbol}** :gray[· {counted(len(members), 'port')}]", width="content")
        for place in elsewhere[::-1][:_MOST_GRAPHS]:
            label, arguments = f"Go to {plain(place.graph or 'the root graph')}", (place.node, place.graph)
            st.button(label, type="tertiary", icon=":material/login:", on_click=pane.visit, args=arguments)
    _buffer(pane, [Port(place.node, place.port) for place in here if place.direction == "out"])
    members = members[:_MOST_MEMBERS]
    if len(members) > 1:
        _why(pane, symbols, members)
    show_table(endpoint_table(symbols, members)[["node", "direction", "index", "graph"]], "symbol_ports")


def _buffer(pane: Pane, outputs: list[Port]) -> None:
    """The size, offset and lifetime of the buffer that holds the symbol in the graph on show."""
    with suppress(GraphToolsError), st.spinner("Counting the bytes"):  # a broken graph has no running order
        use = memory_at(pane, sizes_so_far(pane))
        if buffer := next(filter(None, map(use.buffer_of.get, outputs)), None):
            at = f" Sizes are at {dims_text(use.shapes.dims)}." if use.shapes.dims else ""
            st.caption(plain(f"{use.told(buffer)}.{at}"))
        elif weights := [each for each in outputs if pane.target.node(each.node).type in ops.COPYABLE]:
            size = use.shapes.nbytes(weights[0])
            st.caption("A weight" + ("" if size is None else f" of {size:,} bytes") + ", which is held throughout.")


def _owners(pane: Pane, places: list[Place]) -> list[str]:
    """The nodes on show whose subgraphs hold these ports."""
    inner = (scope for place in places for scope in find_scope(pane.graph, place.graph).lineage)
    return [scope.owner.name for scope in inner if scope.parent is pane.scope and scope.owner]


def _why(pane: Pane, symbols: Symbols, members: Sequence[Endpoint]) -> None:
    def label(member: Endpoint) -> str:
        place = symbols.place(member)
        return str(place) if place.graph == pane.scope.label else f"{place} (in {place.graph})"

    notes, ends = pane.work.notes, {"options": members, "format_func": label}
    with st.container(horizontal=True, gap="xsmall", wrap=False):
        start = kept(st.selectbox, "Why is", notes, "why_start", members[0], **ends)
        end = kept(st.selectbox, "equal to", notes, "why_end", members[-1], **ends)
    steps = symbols.explain(start, end)
    lines = (f"1. {plain(label(a))} = {plain(label(b))}  \n   :gray[{plain(reason)}]" for a, b, reason in steps[:50])
    st.markdown("\n".join(lines))
    if len(steps) > 50:
        st.caption(f"And {len(steps) - 50:,} more steps.")
