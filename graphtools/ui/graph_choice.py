"""The choice of a graph on a page other than the Slicer: a sample, an upload, or the Slicer's own."""

from collections.abc import Sequence
from typing import NamedTuple

import streamlit as st

from graphtools import Graph, list_samples
from graphtools.ui.browser_session import session_memo, slicer_choice
from graphtools.ui.kept import kept, kept_choice, kept_upload
from graphtools.ui.state import Notes, Source, readings
from graphtools.ui.widgets import plain


class Chosen(NamedTuple):
    graph: Graph
    source: Source
    subgraph: str | None = None
    """The one that is open in the Slicer."""


def choose_graph(notes: Notes, prefix: str, samples: Sequence[str], label: str = "Sample") -> Chosen | None:
    """None until a file is uploaded: no other graph stands in for it. `prefix` starts the names of the controls."""
    kind = kept_choice("Graph", notes, f"{prefix}_source", ("Sample", "Upload", "Slicer"), width="stretch")
    with st.container():
        if kind == "Slicer":
            opened, subgraph = slicer_choice(notes)
            st.caption(f"From the Slicer: {plain(opened.source.title)}")
            return Chosen(opened.graph, opened.source, subgraph)
        if kind == "Sample":
            name = kept(
                st.selectbox,
                label,
                notes,
                f"{prefix}_sample",
                samples[0],
                options=samples,
                format_func=lambda each: list_samples()[each].title,
                label_visibility="collapsed",
            )
            return session_memo().get(f"{prefix}_graph", _read, Source.of_sample(name))
        if upload := kept_upload("Graph file", notes, f"{prefix}_graph", label_visibility="collapsed"):
            return session_memo().get(f"{prefix}_graph", _read, Source.of_upload(upload))
        st.caption("For one dump of an archive, open it in the slicer and choose **Slicer** here.")
    return None


def _read(source: Source) -> Chosen:
    return Chosen(readings.read(source).graph, source)
