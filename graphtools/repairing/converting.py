"""Make the float16 twin of a model, with onnxruntime's converter."""

from graphtools.comparing.setting import require_runnable
from graphtools.model import Graph
from graphtools.model.arguments import checks_graphs
from graphtools.runtime.rewriting import rewritten


@checks_graphs
def in_float16(graph: Graph) -> Graph:
    """The model in float16, with its inputs and outputs as they were.

    >>> from graphtools import load_sample
    >>> any(node.type == "Cast" for node in in_float16(load_sample("text_classifier")).nodes)
    True
    """
    require_runnable(graph, "model")
    return rewritten(graph, "graphtools.formats.onnx.halving:save_in_float16")
