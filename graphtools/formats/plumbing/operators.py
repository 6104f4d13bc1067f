"""Whose operators a graph has. Converting a file does not change them."""

from graphtools.model import Graph
from graphtools.registry import format_named

ONNX, TENSORFLOW = "ONNX", "TensorFlow"
TENSORFLOW_OPS = "tf.ops"


def is_tensorflow(graph: Graph) -> bool:
    """Whether the operators are TensorFlow's: true of a GraphDef, and of its halves saved as native files.

    >>> from graphtools import load_sample
    >>> is_tensorflow(load_sample("tensorflow_loop"))
    True
    """
    return bool(graph.extras.get(TENSORFLOW_OPS))


def foreign_operators(graph: Graph) -> str:
    """The framework that the operators belong to, or "" if they are GE's."""
    # A native file keeps the extras of the format that it was converted from.
    sources = [graph.traits, *(format_named(name).traits for name in {key.partition(".")[0] for key in graph.extras})]
    return max(each.own_operators for each in sources) or (TENSORFLOW if is_tensorflow(graph) else "")
