"""Judge an ONNX model's twin, another runtime or a device's dump, and find the node to blame. This loads numpy."""

from graphtools.comparing.compare import compare_values
from graphtools.comparing.recorded.compare import compare_recorded
from graphtools.comparing.report import ValueReport
from graphtools.comparing.sides import Dump, other_side

__all__ = ["Dump", "ValueReport", "compare_recorded", "compare_values", "other_side"]
