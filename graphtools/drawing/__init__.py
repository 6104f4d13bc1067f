"""Pictures of graphs: what to draw, where it goes, and the same as DOT or SVG. Nothing here knows Streamlit."""

from graphtools.drawing.diagram import Diagram, View, make_diagram
from graphtools.drawing.dot import to_dot, write_dot
from graphtools.drawing.layout import Layout, lay_out
from graphtools.drawing.palette import PALETTES
from graphtools.drawing.svg import to_svg, write_svg
from graphtools.drawing.values import NodeValues

__all__ = [
    "PALETTES",
    "Diagram",
    "Layout",
    "NodeValues",
    "View",
    "lay_out",
    "make_diagram",
    "to_dot",
    "to_svg",
    "write_dot",
    "write_svg",
]
