"""A page for test_canvas.py: two canvases with different graphs, coloured as the radio says."""

import math
import sys
from unittest.mock import patch

import streamlit as st

from graphtools import Graph, Node, Port, load_sample, slice_graph
from graphtools.drawing import NodeValues, View, workers
from graphtools.ui.canvas import Overlay, mount, show_graph
from graphtools.ui.server import prepare_process


def chain(name, count):
    nodes = (Node(f"{name}{n}", "Relu", (Port(f"{name}{n - 1}"),) if n else ()) for n in range(count))
    return Graph(name, tuple(nodes))


@st.cache_resource
def material(count):
    left, right = load_sample("residual_network"), chain("n", count)
    times = {node.name: 1.7**n for n, node in enumerate(left.nodes) if n % 5}
    times |= {node.name: 1 + n * 0.37 % 50 for n, node in enumerate(right.nodes)}
    times |= {"Data": None, "block1/conv1": 2.5e6, "n1": math.inf, "n2": math.nan, f"n{count // 2 + 1}": 1e7}
    kinds = {node.name: ("added", "changed", "fused")[n % 3] for n, node in enumerate(left.nodes) if n % 4}
    kinds |= {"block1/conv1": "changed", "n1": "removed"}
    colourings = {
        "cut": None,
        "time": NodeValues("Time", times, "µs", combine="sum"),
        "change": NodeValues("Change", kinds, categories=("added", "removed", "changed"), missing="same"),
    }
    return left, right, colourings


prepare_process()
st.set_page_config(layout="wide")
left, right, colourings = material(int(st.query_params.get("nodes", 5000)))
with st.container(horizontal=True):
    values = colourings[st.radio("Colour by", colourings, horizontal=True)]
    view = View(frozenset() if st.toggle("Collapsed") else None)
    is_broken = st.toggle("No Graphviz")
selected = st.session_state.get("selected")
one, other = st.columns(2)
with one:
    cut = slice_graph(left, ["block1/conv1"])
    overlay = Overlay(cut.chosen, [left.positions["block1/conv1"]], selected=selected, values=values)
    mount(left, "left", "600px", view, overlay, lambda event: st.session_state.update(selected=event["position"]))
with other:
    partners = () if selected is None else (3000, 3020)
    sliced = (b"\1" * 1000).ljust(len(right.nodes), b"\0")
    controls = {"around": "all", "colourings": []}
    overlay = Overlay(sliced, [999], lit=partners, reveal=partners, values=values, controls=controls)
    mount(right, "right", "600px", View(), overlay, lambda event: None)
if is_broken:
    with patch.object(workers, "_WORKER", (sys.executable, "-c", "raise SystemExit('<b>no dot</b>')")):
        show_graph(chain("row", 3), key="rows")
