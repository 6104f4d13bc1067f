"""Pictures of graphs: what to draw, where it goes, and the same as DOT or SVG. Nothing here knows Streamlit."""

from graphtools.drawing.diagram import Diagram as Diagram
from graphtools.drawing.diagram import View as View
from graphtools.drawing.diagram import make_diagram as make_diagram
from graphtools.drawing.dot import to_dot
from graphtools.drawing.layout import Layout as Layout
from graphtools.drawing.layout import lay_out as lay_out
from graphtools.drawing.palette import PALETTES as PALETTES
from graphtools.drawing.svg import to_svg
from graphtools.drawing.values import NodeValues

__all__ = ["NodeValues", "to_dot", "to_svg"]
