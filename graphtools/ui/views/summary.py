"""What the views of a cut all start with: how to make one, or what it comes to."""

from collections import Counter
from collections.abc import Mapping

import pandas
import streamlit as st

from graphtools import Graph, Slice, summarise
from graphtools.drawing.diagram import elide
from graphtools.model import per_graph
from graphtools.model.formulas import bytes_formula, sized
from graphtools.slicing.weights import size_text
from graphtools.ui.state import Pane
from graphtools.ui.widgets import counted, plain
from graphtools.ui.widgets.table import selected_row

_MOST_WARNINGS = 20


def require_cut(pane: Pane) -> Slice | None:
    if pane.refusal:
        st.info("This cut is refused. The message above says why.", icon=":material/block:")
    elif pane.cut is None:
        st.info(
            "**Double-click a node** to cut after it. It and all that it depends on become the sliced graph."
            " Not sure where? Try **Plan cuts**.",
            icon=":material/content_cut:",
        )
        _overview(pane)
    return pane.cut


def _overview(pane: Pane) -> None:
    summary = summarise(pane.target)
    graphs = f" in {summary.graphs:,} graphs" * (summary.graphs > 1)
    st.caption(
        f"{counted(summary.nodes, 'node')}{graphs}, {counted(summary.data_edges, 'data edge')} and"
        f" {counted(summary.control_edges, 'control edge')}. Select an op type to see its nodes."
    )
    counts = _op_types(pane.target)
    if (row := selected_row(pandas.DataFrame(counts, columns=["op type", "nodes here"]), "op_types")) is not None:
        pane.highlight(node.name for node in pane.target.nodes if node.type == counts[row][0])


@per_graph
def _op_types(graph: Graph) -> list[tuple[str, int]]:
    """Without those of its subgraphs, which the canvas could not light up."""
    return Counter(node.type for node in graph.nodes).most_common()


def crossing_text(cut: Slice, dims: Mapping[str, int]) -> str:
    """In Markdown. The size is a formula until `dims` makes it a number."""
    if cut.is_whole:
        return "The cut takes the whole graph, so nothing remains."
    tensors = {link.output_index: sized(link.descriptor, dims) for link in cut.links}.values()
    text = "1 tensor crosses" if len(tensors) == 1 else f"{len(tensors):,} tensors cross"
    known = [each for each in tensors if bytes_formula([each])]
    unknown = len(tensors) - len(known)
    if not known:
        return f"{text} the cut" + ", of unknown size" * bool(unknown)
    is_number = all(each.nbytes is not None for each in known)
    size = size_text(sum(each.nbytes or 0 for each in known)) if is_number else f"{bytes_formula(known)} bytes"
    return f"{text} the cut: {plain(elide(size, 200))}" + f" and {unknown:,} of unknown size" * bool(unknown)


def show_warnings(cut: Slice, is_open: bool = False) -> None:
    count = len(cut.warnings)
    with st.container():
        if count:
            with st.expander(f":orange[{counted(count, 'warning')}]", is_open, icon=":material/warning:"):
                for warning in cut.warnings[:_MOST_WARNINGS]:
                    st.markdown(plain(warning.message))
                if count > _MOST_WARNINGS:
                    st.caption("The rest are in the download's io_mapping.json.")
