"""Pictures of graphs: what to draw, where it goes, and the same as DOT or SVG. Nothing here knows Streamlit.

Graphviz's time grows too fast to give it a whole model, so a layout takes these steps:

1. Shut blocks, fold constants and plumbing into their readers, and turn widely shared tensors' edges into markers.
2. Split the rest into connected parts, and long parts into chunks where few edges pass.
3. Thin a chunk that has many edges per node, control edges first, into markers too.
4. Lay out each distinct chunk in a worker process. Past a time limit, plain rows stand in.
5. Stack the chunks, join their edges, and pack the parts into rows.
"""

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
