"""What the views of a cut all start with: how to make one, or what it comes to."""

import streamlit as st

from graphtools import Slice
from graphtools.inspection import size_text
from graphtools.ui.widgets import plain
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
    return workspace.cut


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
