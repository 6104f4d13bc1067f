"""What the page remembers, as plain objects that know nothing of Streamlit.

A `Desk` is one browser tab's work: a `Journal` for each page, which is read and written through `Notes`.
An `OpenGraph` is a file that has been read. It gives one `Work` for each scope: what the user has done there.
A `Pane` looks at one scope of one open graph. A page has as many panes as it has main canvases.
"""

from graphtools.formats.plumbing.progress import Progress
from graphtools.ui.state.notes import Notes
from graphtools.ui.state.open_graph import OpenGraph
from graphtools.ui.state.pane import Pane
from graphtools.ui.state.source import Source
from graphtools.ui.state.work import Work

__all__ = ["Notes", "OpenGraph", "Pane", "Progress", "Source", "Work"]
