"""One browser session's state on the Dataflow page."""

from __future__ import annotations

from dataclasses import dataclass

import streamlit as st

from graphtools import Graph, Port


@dataclass
class Bench:
    """The graph as it was opened, and as the user has tuned it."""

    original: Graph
    tuned: Graph
    edition: int
    """Part of the keys of the tuning widgets, so that they start afresh with another graph or a reset."""
    chosen: Port | None = None
    clicked: str | None = None

    def reset(self) -> None:
        self.tuned, self.edition = self.original, self.edition + 1


def bench_for(graph: Graph) -> Bench:
    bench: Bench | None = st.session_state.get("dataflow_bench")
    if bench is None or bench.original is not graph:
        bench = st.session_state["dataflow_bench"] = Bench(graph, graph, bench.edition + 1 if bench else 0)
    return bench
