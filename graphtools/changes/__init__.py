"""What changed between two graphs, and from dump to dump over a run."""

from graphtools.changes.change import Change as Change
from graphtools.changes.change import Difference as Difference
from graphtools.changes.difference import diff_graphs
from graphtools.changes.history import History as History
from graphtools.changes.history import read_history

__all__ = ["diff_graphs", "read_history"]
