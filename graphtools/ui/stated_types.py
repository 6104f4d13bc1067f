"""The field in which the user states the types that are open at a border."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from graphtools.errors import listing
from graphtools.model import Descriptor
from graphtools.model.dtypes import is_container
from graphtools.ui.kept import kept
from graphtools.ui.state import Pane
from graphtools.ui.widgets import errors_shown, plain


def types_popover(pane: Pane, border: Mapping[str, Descriptor], place: str, **look: Any) -> None:
    """Absent unless a type at the border is open, or one has been stated. All places share one text."""
    vague = [
        name for name, each in border.items() if not each.dtype or (each.shape is None and not is_container(each.dtype))
    ]
    if pane.subgraph or not (vague or pane.stated_types):
        return
    with st.popover("State types", key=f"types_{place}", **look):
        label, example = "A line of TENSOR=TYPE for each", f"{vague[0] if vague else 'grid'}=float32[batch, 8]"
        kept(
            st.text_area,
            label,
            pane.work.notes,
            "stated_types",
            "",
            key=f"stated_{place}",
            placeholder=example,
            width=420,
        )
        st.caption(plain(f"Still open: {listing(vague, 10)}." if vague else "No type is open here."))
    with errors_shown():
        pane.with_stated_types()
