"""The model that onnxruntime's optimiser makes of an ONNX model."""

import weakref
from dataclasses import replace

from graphtools.errors import GraphToolsError, listing
from graphtools.formats import load, onnx
from graphtools.formats.plumbing.scratch import Scratch, require_room, writing_scratch
from graphtools.model import Graph
from graphtools.runtime.runner import as_cannot_run, onnxruntime  # type: ignore[attr-defined]  # with telemetry off

_WORD = "optimized"
_LEVELS = {"basic": "ORT_ENABLE_BASIC", "extended": "ORT_ENABLE_EXTENDED", "all": "ORT_ENABLE_ALL"}
LEVELS = tuple(_LEVELS)


def level_named(word: str) -> str | None:
    """The level that `optimized[:LEVEL]` asks for, where a file is expected; None for any other word.

    >>> level_named("optimized"), level_named("optimized:basic"), level_named("twin.onnx")
    ('all', 'basic', None)
    """
    head, colon, level = word.partition(":")
    return (level if colon else "all") if head == _WORD else None


def optimised(graph: Graph, level: str = "all") -> Graph:
    """The model after the optimiser, for the CPU. At `all` it may hold layouts that only suit this processor.

    >>> from graphtools import load_sample
    >>> optimised(load_sample("text_classifier"), "basic").nodes[-1].type
    'NetOutput'
    """
    if level not in _LEVELS:
        raise GraphToolsError(f"the optimiser has no level {level!r}. Choose from {listing(LEVELS)}.")
    if not graph.traits.can_run:
        raise GraphToolsError(f"only an ONNX model can be optimised, and this is {graph.format}.")
    folder = Scratch()
    result = folder.path / f"{_WORD}.onnx"
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.optimized_model_filepath = 4, str(result)
    options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, _LEVELS[level])
    with as_cannot_run(), writing_scratch(), Scratch(folder.path) as scratch:
        onnx.write(graph, given := scratch / "model.onnx")
        if onnx.weight_file(given).exists():  # then the result may not fit in one file either
            key = "session.optimized_model_external_initializers_file_name"
            options.add_session_config_entry(key, onnx.weight_file(result).name)
        try:
            onnxruntime.InferenceSession(given, options, ["CPUExecutionProvider"], enable_fallback=0)
        except Exception:  # its words for a full disk are "Protobuf serialization failed"
            require_room(scratch)
            raise
    made = replace(load(result), name=graph.name)
    weakref.finalize(made, folder.close)  # its weights stay in the folder
    return made
