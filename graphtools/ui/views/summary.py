"""What the views of a cut all start with: how to make one, or what it comes to."""

from collections.abc import Mapping

import streamlit as st

from graphtools import Slice
from graphtools.model.formulas import bytes_formula
from graphtools.search import Sizes
from graphtools.search.crossing import crossing_sizes, crossing_total
from graphtools.slicing.weights import size_text
from graphtools.ui.state import Pane
from graphtools.ui.views import overview
from graphtools.ui.widgets import counted, plain

_LONGEST_FORMULA = 120
_MOST_WARNINGS = 20


def require_cut(pane: Pane) -> Slice | None:
    if pane.refusal:
        st.info("This cut is refused. The message above says why.", icon=":material/block:")
    elif pane.cut is None:
        how = "**Double-click a node**" + ("" if pane.is_flat else ", or press a block's **scissors**,")
        st.info(f"{how} to cut after it. Not sure where? Try **Plan cuts**.", icon=":material/content_cut:")
        overview.show(pane)
    return pane.cut


def crossing_text(cut: Slice, dims: Mapping[str, int], sizes: Sizes | None = None) -> str:
    """In Markdown. The size is a formula until `dims` makes it a number."""
    if cut.is_whole:
        return "The cut takes the whole graph, so nothing remains."
    tensors = crossing_sizes(cut, dims, sizes)
    text = "1 tensor crosses" if len(tensors) == 1 else f"{len(tensors):,} tensors cross"
    known, unknown = crossing_total(tensors.values())
    if not known:
        return f"{text} the cut" + (", of unknown size" if unknown else "")
    is_number = all(each.nbytes is not None for each in known)
    size = size_text(sum(each.nbytes or 0 for each in known)) if is_number else f"{bytes_formula(known)} bytes"
    size = size if len(size) <= _LONGEST_FORMULA else "a size that depends on open dimensions"  # part would mislead
    return f"{text} the cut: {plain(size)}" + (f" and {unknown:,} of unknown size" if unknown else "")


def show_warnings(cut: Slice, is_open: bool = False) -> None:
    count = len(cut.warnings)
    with st.container():
        if count:
            with st.expander(f":orange[{counted(count, 'warning')}]", is_open, icon=":material/warning:"):
                for warning in cut.warnings[:_MOST_WARNINGS]:
                    st.markdown(plain(warning.message))
                if count > _MOST_WARNINGS:
                    st.caption("The rest are in the download's io_mapping.json.")
