"""The nodes in the order of whatever the canvas is coloured by, which may be the user's own table."""

from collections import Counter

import pandas
import streamlit as st

from graphtools import Graph
from graphtools.drawing import NodeValues
from graphtools.matching import NodeRef
from graphtools.ui.colouring.ranking import ranked as in_rank
from graphtools.ui.kept import kept
from graphtools.ui.state import Pane
from graphtools.ui.state.colours import CHOICES, CUT, MADE_IN, OWN, SIZED, colours_or_refusal, own_values
from graphtools.ui.state.run_setup import file_notes
from graphtools.ui.transfer.outbox import csv_download
from graphtools.ui.views import ranked
from graphtools.ui.views.measuring import file_field
from graphtools.ui.views.ranked import Ranked
from graphtools.ui.views.run_setup import inputs_button
from graphtools.ui.widgets import alert, counted
from graphtools.ui.widgets.table import Column, selected_row, show_table

_MOST_CATEGORIES = 1000


def show(pane: Pane) -> None:
    notes = file_notes(pane)
    with st.container(gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            choice = kept(st.selectbox, "Colour and rank by", notes, "colour_by", CUT, options=CHOICES, width=180)
            if choice in SIZED:
                inputs_button(pane, "assumed")
        if choice == OWN:
            file_field("A CSV file with the columns node and value", notes, "own_values", "Its path", several=False)
        own = own_values(pane) if choice == OWN else None
        if values := colours_or_refusal(pane):
            _values(pane, values)
        elif choice == CUT:
            st.caption("Choose something other than the cut to see the nodes in its order, or counted by its kinds.")
        elif choice in MADE_IN:
            alert("note", f"There is no {choice} for these nodes yet. Measure it under {MADE_IN[choice]}.")
        if own and own.unused:
            with st.expander(f":orange[{counted(len(own.unused), 'row')} not used]", expanded=not own.values.by_node):
                frame = pandas.DataFrame(own.unused)
                show_table(frame, "not_used")
                csv_download(lambda: frame, "not_used.csv")


def _values(pane: Pane, values: NodeValues) -> None:
    if len((table := pane.memo.get("ranking", _rows, pane.target, pane.subgraph, values)).frame):
        is_bytes = values.unit == "B"
        number = (
            Column("bytes", ",.0f")
            if is_bytes
            else Column(values.unit or "value", ",.0f" if values.unit == "MAC" else ".6g")
        )
        ranked.show(pane, values, table, "ranking", {"node": None, "value": number, "type": None})
    elif counts := pane.memo.get("categories", _categories, values):
        st.caption("Select a row to light up its nodes.")
        if (row := selected_row(pandas.DataFrame(counts, columns=["value", "nodes"]), "categories")) is not None:
            pane.highlight(name for name, value in values.by_node.items() if value == counts[row][0])
    else:
        alert("note", "No node of this graph has such a value.")


def _rows(graph: Graph, subgraph: str | None, values: NodeValues) -> Ranked:
    pairs = in_rank(values)
    frame = pandas.DataFrame([(*pair, graph.node(pair[0]).type) for pair in pairs], columns=["node", "value", "type"])
    return Ranked(frame, [[NodeRef(name, subgraph)] for name, _ in pairs[: ranked.MOST_ROWS]])


def _categories(values: NodeValues) -> list[tuple[object, int]]:
    return Counter[object](each for each in values.by_node.values() if each is not None).most_common(_MOST_CATEGORIES)
