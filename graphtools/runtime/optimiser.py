"""What onnxruntime's optimiser does to a model: the model that it makes, and the passes that change it."""

import re

from graphtools.errors import GraphToolsError
from graphtools.model import Graph
from graphtools.runtime.rewriting import rewritten
from graphtools.runtime.runner import Runner
from graphtools.runtime.side import Runtime, Side

# The log names only the pass that applies these rules, but each can be disabled by its own name.
_RULES = """
    CastChainElimination CastElimination ClipQuantRewrite ConvAddFusion ConvBNFusion ConvMulFusion DivMulFusion
    EliminateDropout EliminateIdentity EliminateSlice ExpandElimination FuseReluClip GemmSumFusion GemmTransposeFusion
    LabelEncoderFusion MatMul_BatchNormalization_Fusion NoopElimination NotWhereFusion Pad_Fusion
    PreShapeNodeElimination ReluQuantRewrite UnsqueezeElimination
"""


def optimised(graph: Graph, level: str = "all") -> Graph:
    """The model after the optimiser, for the CPU. At `all` it may hold layouts that only suit this processor.

    >>> from graphtools import load_sample
    >>> optimised(load_sample("text_classifier"), "basic").nodes[-1].type
    'NetOutput'
    """
    runtime = Runtime("optimized", level or "all")
    if not graph.traits.can_run:
        raise GraphToolsError(f"only an ONNX model can be optimised, and this is {graph.format}.")
    return rewritten(graph, "graphtools.runtime.engines.onnxruntime_engine:save_optimised", runtime.option)


def active_passes(side: Side) -> dict[str, list[str]]:
    """The passes that change this model, each with the rules in it that can be disabled alone.

    onnxruntime has no call that lists them, so they are read from its log.
    """
    with Runner(side, verbose=True) as runner:
        names = re.findall(r"GraphTransformer (\S+) modified: 1", runner.log())
    return {name: _RULES.split() if "RuleBased" in name else [] for name in names}
