"""The readers that this package offers as its own. lazy_loader looks only inside a package."""

from graphtools.formats.data.trace import Message, Trace, read_trace
from graphtools.formats.process_points import read_process_points

__all__ = ["Message", "Trace", "read_process_points", "read_trace"]
