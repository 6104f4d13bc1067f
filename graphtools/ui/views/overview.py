"""What a graph is made of, shown until it is cut: its blocks, or its op types."""

from collections import Counter

import pandas
import streamlit as st

from graphtools import Graph, summarise
from graphtools.inspection.blocks import BlockRow, outline_rows
from graphtools.model import per_graph
from graphtools.outline import contents, outline
from graphtools.outline.contents import parameters_text
from graphtools.ui.kept import kept_choice
from graphtools.ui.state import Pane
from graphtools.ui.widgets import counted
from graphtools.ui.widgets.table import Column, selected_row

_INDENT = "\N{EM SPACE}"
_COLUMNS = {"parameters": Column(help="Of one block, where several are alike", text=parameters_text)}


def show(pane: Pane) -> None:
    graph, tree = pane.target, outline(pane.target)
    summary, total = summarise(graph), contents(graph)[tree.root].parameters
    facts = [
        counted(summary.nodes, "node") + (f" in {summary.graphs:,} graphs" if summary.graphs > 1 else ""),
        counted(summary.data_edges, "data edge"),
        *([counted(summary.control_edges, "control edge")] if summary.control_edges else []),
        *([f"{parameters_text(total)} parameters"] if total else []),
    ]
    with st.container(horizontal=True, vertical_alignment="center"):
        choices = ["Blocks", "Op types"] if _rows(graph) else ["Op types"]
        shown = kept_choice("Show", pane.work.notes, "overview", choices, label_visibility="collapsed")
        st.caption(", ".join(facts), width="stretch")
    (_blocks if shown == "Blocks" else _op_types)(pane)


def _blocks(pane: Pane) -> None:
    graph, blocks, rows = pane.target, outline(pane.target).blocks, _rows(pane.target)

    def open_way(row: int | None) -> None:
        for path in () if row is None else rows[row].paths:
            pane.open_paths(block.path for block in blocks[path].lineage[:-1])

    cells = [
        (
            _INDENT * row.depth + row.title.replace(" ", "\N{NO-BREAK SPACE}"),
            row.parameters,
            f"{row.kind}: {row.difference}" if row.difference else row.kind,
        )
        for row in rows
    ]
    frame = pandas.DataFrame(cells, columns=["block", "parameters", "kind"])
    if not frame["parameters"].any():  # a dump without its weights' shapes does not say how many there are
        del frame["parameters"]
    if (row := selected_row(frame, "blocks", open_way, columns=_COLUMNS)) is not None:
        positions = (position for path in rows[row].paths for position in blocks[path].positions())
        pane.highlight(graph.nodes[position].name for position in positions)


@per_graph
def _rows(graph: Graph) -> list[BlockRow]:
    return list(outline_rows(graph))


def _op_types(pane: Pane) -> None:
    counts = _type_counts(pane.target)
    if (row := selected_row(pandas.DataFrame(counts, columns=["op type", "nodes here"]), "op_types")) is not None:
        pane.highlight(node.name for node in pane.target.nodes if node.type == counts[row][0])


@per_graph
def _type_counts(graph: Graph) -> list[tuple[str, int]]:
    """Without those of its subgraphs, which the canvas could not light up."""
    return Counter(node.type for node in graph.nodes).most_common()
