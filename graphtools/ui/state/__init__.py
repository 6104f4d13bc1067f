"""What the page remembers, as plain objects that know nothing of Streamlit.

An `OpenGraph` is a file that has been read. It holds one `Work` for each scope: what the user has done there.
A `Pane` looks at one scope of one open graph. A page has as many panes as it has main canvases.
"""

from graphtools.ui.state.open_graph import OpenGraph
from graphtools.ui.state.pane import Pane
from graphtools.ui.state.source import Progress, Source
from graphtools.ui.state.work import Work

__all__ = ["OpenGraph", "Pane", "Progress", "Source", "Work"]
