"""The one setting of the symbolic dimensions, which all views share."""

from collections.abc import Mapping
from functools import partial

import streamlit as st

from graphtools.search.sizes import assumed_dims
from graphtools.ui.kept import kept
from graphtools.ui.state import Pane
from graphtools.ui.state.run_setup import file_notes
from graphtools.ui.widgets import plain

_MOST_DIMENSIONS, _MOST_IN_A_TITLE = 12, 3
FIELD_WIDTH = 190


def set_dims(pane: Pane) -> dict[str, int]:
    """The sizes that the user has set, of the dimensions that the pane's scope has."""
    return {name: size for name, size in pane.opened.dims.items() if name in assumed_dims(pane.target)}


def dims_text(dims: Mapping[str, int]) -> str:
    shown = [f"{name} = {size}" for name, size in dims.items()]
    return ", ".join(shown[:_MOST_IN_A_TITLE]) + (", …" if len(shown) > _MOST_IN_A_TITLE else "")


def dims_fields(pane: Pane, placeholders: Mapping[str, str]) -> None:
    """A field for each of these dimensions, which shows its placeholder while it is empty."""
    with st.container(horizontal=True, gap="xsmall"):
        for name, placeholder in list(placeholders.items())[:_MOST_DIMENSIONS]:
            field = partial(kept, st.number_input, min_value=0, placeholder=placeholder, width=FIELD_WIDTH)
            field(plain(name), file_notes(pane), f"dim_{name}", None)
