"""The classes of equal ports, and why two of them are equal."""

import streamlit as st

from graphtools import Endpoint, Port, Symbols, find_symbols
from graphtools.symbols import RULE_SETS, format_symbol
from graphtools.tables import endpoint_table, symbol_table
from graphtools.ui.kept import kept, kept_choice
from graphtools.ui.state import Pane
from graphtools.ui.transfer.outbox import csv_download
from graphtools.ui.widgets import alert, plain
from graphtools.ui.widgets.table import selected_row, show_table

_MOST_CLASSES, _MOST_MEMBERS = 2000, 500
_RULE_NAMES = {"edges": "Same value", "memory": "Same buffer"}


def show(pane: Pane) -> None:
    state, notes = st.session_state, pane.work.notes
    state["rules"] = pane.rules
    with st.container(horizontal=True, gap="small"):
        st.segmented_control(
            "Rule set",
            RULE_SETS,
            format_func=lambda rules: f"{_RULE_NAMES[rules]} ({rules})",
            required=True,
            key="rules",
            on_change=lambda: setattr(pane, "rules", state["rules"]),
        )
        choices = ["At the cut", "All"] if pane.cut else ["All"]
        which = kept_choice("Classes", notes, "symbol_classes", choices)
    pasted = kept(
        st.text_input,
        "Symbol",
        notes,
        "symbol",
        "",
        placeholder="Paste a symbol from a GE log",
        label_visibility="collapsed",
    )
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
    listed = sorted(parted, key=Endpoint.decode) if which == "At the cut" else list(symbols.classes)
    frame = symbol_table(symbols, listed[:_MOST_CLASSES])
    if which == "All" and parted:
        frame["at the cut"] = [symbol in parted for symbol in listed[:_MOST_CLASSES]]
    row = selected_row(frame, f"classes_{which}")
    shown = f"The first {_MOST_CLASSES:,} of {len(listed):,} classes; More downloads has them all. "
    if row is None:
        st.caption(shown * (len(listed) > _MOST_CLASSES) + "Select a class to see its ports, and why they are equal.")
        csv_download(lambda: frame, "symbol_classes.csv")
    else:
        _class(pane, symbols, Endpoint.decode(listed[row]))


def _class(pane: Pane, symbols: Symbols, endpoint: Endpoint) -> None:
    members = symbols.members(endpoint)
    here = (place for place in map(symbols.place, members) if place.graph == pane.scope.label)
    pane.highlight(Port(place.node, place.port) if place.direction == "out" else place.node for place in here)
    st.markdown(f"**{format_symbol(symbols.symbol(endpoint) or 0)}** :gray[· {len(members):,} ports]")
    members = members[:_MOST_MEMBERS]
    ports = endpoint_table(symbols, members)
    show_table(ports[["node", "direction", "index", "graph"]], "symbol_ports")
    if len(members) < 2:
        return

    def label(member: Endpoint) -> str:
        place = symbols.place(member)
        return str(place) if place.graph == pane.scope.label else f"{place} (in {place.graph})"

    notes = pane.work.notes
    start = kept(st.selectbox, "Why is", notes, "why_start", members[0], options=members, format_func=label)
    end = kept(st.selectbox, "equal to", notes, "why_end", members[-1], options=members, format_func=label)
    steps = symbols.explain(start, end)
    lines = (f"1. {plain(label(a))} = {plain(label(b))}  \n   :gray[{plain(reason)}]" for a, b, reason in steps[:50])
    st.markdown("\n".join(lines))
    if len(steps) > 50:
        st.caption(f"And {len(steps) - 50:,} more steps.")
