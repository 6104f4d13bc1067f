"""The one setting of the symbolic dimensions, which all views share."""

from collections.abc import Mapping
from dataclasses import replace

import streamlit as st

from graphtools.search.sizes import assumed_dims
from graphtools.ui.kept import kept
from graphtools.ui.state import Pane
from graphtools.ui.widgets import plain

_MOST_DIMENSIONS, _MOST_IN_A_TITLE = 12, 3


def set_dims(pane: Pane) -> dict[str, int]:
    """The sizes that the user has set, of the dimensions that the pane's scope has."""
    return {name: size for name, size in pane.opened.dims.items() if name in assumed_dims(pane.target)}


def dims_text(dims: Mapping[str, int]) -> str:
    shown = [f"{name} = {size}" for name, size in dims.items()]
    return ", ".join(shown[:_MOST_IN_A_TITLE]) + (", …" if len(shown) > _MOST_IN_A_TITLE else "")


def dims_button(pane: Pane, unset: str) -> None:
    """A button that opens the setting. `unset` says what this view does with a dimension that has no size."""
    if names := assumed_dims(pane.target):
        title = f"At {dims_text(chosen)}" if (chosen := set_dims(pane)) else "Set dimensions"
        with st.popover(plain(title), icon=":material/straighten:", type="tertiary", key="dims"):
            dims_fields(pane, dict.fromkeys(names, unset))


def dims_fields(pane: Pane, placeholders: Mapping[str, str]) -> None:
    """A field for each of these dimensions, which shows its placeholder while it is empty."""
    notes = replace(pane.opened.notes(None), place=pane.place)
    for name, placeholder in list(placeholders.items())[:_MOST_DIMENSIONS]:
        kept(st.number_input, plain(name), notes, f"dim_{name}", None, min_value=0, placeholder=placeholder)
    if placeholders:
        st.caption("All views share these sizes.")
