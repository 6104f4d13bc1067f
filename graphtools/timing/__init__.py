"""Where the time goes: a profile laid on a graph's nodes."""

from graphtools.timing.profile import profile_graph
from graphtools.timing.report import TimeReport as TimeReport

__all__ = ["profile_graph"]
