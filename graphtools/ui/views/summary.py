"""What the views of a cut all start with: how to make one, or what it comes to."""

import pandas
import streamlit as st

from graphtools import Slice, summarise
from graphtools.inspection import size_text
from graphtools.ui.widgets import plain, selected_row
from graphtools.ui.workspace import Workspace

_MOST_WARNINGS = 20


def require_cut(workspace: Workspace) -> Slice | None:
    if workspace.refusal:
        st.info("This cut is refused. The message above says why.", icon=":material/block:")
    elif workspace.cut is None:
        st.info(
            "**Double-click a node** to cut after it. It and all that it depends on become the sliced graph."
            " Not sure where? Try **Find cut**.",
            icon=":material/content_cut:",
        )
        _overview(workspace)
    return workspace.cut


def _overview(workspace: Workspace) -> None:
    summary = summarise(workspace.graph)
    graphs = f" in {summary.graphs:,} graphs" * (summary.graphs > 1)
    st.caption(
        f"{summary.nodes:,} nodes{graphs}, {summary.data_edges:,} data edges and"
        f" {summary.control_edges:,} control edges. Select an op type to see its nodes."
    )
    frame = pandas.DataFrame(summary.op_types.items(), columns=["op type", "nodes"])
    if (row := selected_row(frame, "op_types", 12)) is not None:
        wanted = list(summary.op_types)[row]
        workspace.highlight(node.name for node in workspace.target.nodes if node.type == wanted)


def crossing_text(cut: Slice) -> str:
    sizes = {link.output_index: link.descriptor.nbytes for link in cut.links}
    if cut.is_whole:
        return "The cut takes the whole graph, so nothing remains."
    text = "1 tensor crosses" if len(sizes) == 1 else f"{len(sizes):,} tensors cross"
    unknown = sum(size is None for size in sizes.values())
    parts = [size_text(cut.crossing_bytes)] * (unknown < len(sizes)) + [f"{unknown:,} of unknown size"] * bool(unknown)
    return f"{text} the cut" + (f": {' and '.join(parts)}" if parts else "")


def show_warnings(cut: Slice) -> None:
    count = len(cut.warnings)
    with st.container():
        if count:
            with st.expander(f":orange[{count:,} warning{'s' * (count > 1)}]", icon=":material/warning:"):
                for warning in cut.warnings[:_MOST_WARNINGS]:
                    st.markdown(plain(warning.message))
                if count > _MOST_WARNINGS:
                    st.caption("The rest are in the download's io_mapping.json.")
