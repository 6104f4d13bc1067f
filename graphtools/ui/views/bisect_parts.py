"""The outcome of a bisection, and its probes."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas
import streamlit as st

from graphtools.bisection import Bisection
from graphtools.ui.state import Pane
from graphtools.ui.widgets import plain
from graphtools.ui.widgets.table import show_table


def show_outcome(search: Bisection) -> None:
    if search.culprit:
        st.success(plain(search.summary), icon=":material/my_location:")
    elif search.outcome == "passes":
        st.info(plain(search.summary), icon=":material/check_circle:")
    else:
        st.warning(plain(search.summary), icon=":material/help:")


def adopt_button(pane: Pane, search: Bisection, key: str) -> None:
    label = "Cut at the culprit" if search.culprit else "Cut after the suspects"
    names = search.suspects
    st.button(label, type="primary", icon=":material/content_cut:", key=key, on_click=pane.set_cut, args=(names,))


def trials_table(trials: Sequence[Mapping[str, Any]], key: str, word: str = "probe") -> None:
    frame = pandas.DataFrame(
        {
            word: number,
            "verdict": trial["verdict"],
            "up to": trial["after"] or "(the inputs)",
            "nodes": trial["nodes"],
            "seen": trial["detail"] or None,
        }
        for number, trial in enumerate(trials, 1)
    )
    show_table(frame.dropna(axis="columns", how="all"), key)
