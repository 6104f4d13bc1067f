"""What changed between two graphs, and from dump to dump over a run."""

from graphtools.changes.change import Change, Detail, Difference
from graphtools.changes.difference import diff_graphs
from graphtools.changes.history import History, read_history

__all__ = ["Change", "Detail", "Difference", "History", "diff_graphs", "read_history"]
