"""Have another tool rewrite a model. It does so in a worker, from one scratch file to another."""

import weakref
from dataclasses import replace
from typing import Any

from graphtools.errors import FormatError, StorageError
from graphtools.formats import load, onnx
from graphtools.formats.plumbing.scratch import Scratch, require_room, writing_scratch
from graphtools.model import Graph
from graphtools.runtime.side import Side
from graphtools.runtime.worker import LOADING_FACTOR, CannotRun, give_back, take_worker


def rewritten(graph: Graph, function: str, *arguments: Any) -> Graph:
    """`function`, as `module:name`, is given the model's path, the result's, its weight file's name, and the arguments.

    That name is None if the weights can lie inside the result.
    """
    folder, seconds = Scratch(), LOADING_FACTOR * Side(graph).runtime.timeout
    result = folder.path / "rewritten.onnx"
    with writing_scratch(), Scratch(folder.path) as scratch:
        try:
            onnx.write(graph, given := scratch / "model.onnx")
        except StorageError:
            raise
        except FormatError as error:
            raise CannotRun(str(error)) from error
        weights, worker = onnx.weight_file(result).name if onnx.weight_file(given).exists() else None, take_worker()
        try:
            worker.ask("onnxruntime", seconds, "call", function, given, result, weights, *arguments)
        except CannotRun:  # its words for a full disk are "Protobuf serialization failed"
            require_room(scratch)
            raise
        finally:
            give_back(worker)
    made = replace(load(result), name=graph.name)
    weakref.finalize(made, folder.close)  # its weights stay in the folder
    return made
