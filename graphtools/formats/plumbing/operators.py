"""Whose operators a graph has. Converting a file does not change them."""

from graphtools.model import Graph
from graphtools.registry import format_named

ONNX, TENSORFLOW = "ONNX", "TensorFlow"


def foreign_operators(graph: Graph) -> str:
    """The framework that the operators belong to, or "" if they are GE's."""
    from graphtools.formats.tensorflow import is_tensorflow  # loads protobuf

    # A native file keeps the extras of the format that it was converted from.
    sources = [graph.traits, *(format_named(name).traits for name in {key.partition(".")[0] for key in graph.extras})]
    return max(each.own_operators for each in sources) or TENSORFLOW * is_tensorflow(graph)
