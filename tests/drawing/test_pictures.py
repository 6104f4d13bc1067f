import json
from xml.etree import ElementTree

import pygraphviz

from graphtools import Graph, Node, Port, load_sample, slice_graph
from graphtools.drawing import to_dot, to_svg

NAMES = ['a"b', "<b>x</b>", "back\\n\\N\\", "x&amp;y", "a:1", "名前"]
AWKWARD = Graph("<g>", tuple(Node(name, name, (Port(NAMES[n - 1]),) if n else ()) for n, name in enumerate(NAMES)))


def texts(svg):
    return {element.text for element in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")}


def test_graphviz_shows_names_as_they_are():
    assert texts(pygraphviz.AGraph(string=to_dot(AWKWARD)).draw(format="svg", prog="dot")) == {*NAMES, "<g>"}


def test_svg_shows_names_as_they_are():
    assert texts(to_svg(AWKWARD)) >= set(NAMES)
    assert "�" in texts(to_svg(Graph("g", (Node("\x00", "Op"),))))


def test_dot_has_every_edge_and_marks_those_that_cross():
    cut = slice_graph(load_sample("shared_sources"), ["accumulate", "activated"])
    edges = json.loads(pygraphviz.AGraph(string=to_dot(cut.graph, cut.chosen)).draw(format="json0", prog="dot"))[
        "edges"
    ]
    assert len(edges) == 12
    assert sum(edge.get("style") == "dashed" for edge in edges) == 1
    assert sum(edge.get("penwidth") == "2.5" for edge in edges) == 5
