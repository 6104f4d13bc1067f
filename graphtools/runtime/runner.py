"""A side, loaded in a worker process."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from graphtools.errors import FormatError, StorageError
from graphtools.formats import onnx
from graphtools.model import Descriptor, Graph, topology
from graphtools.model.arguments import checks_graphs
from graphtools.model.ports import tensor_name
from graphtools.runtime.engines import Model
from graphtools.runtime.side import Side
from graphtools.runtime.values import Values
from graphtools.runtime.worker import LOADING_FACTOR, give_back, take_worker
from graphtools.runtime.worker import CannotRun as CannotRun
from graphtools.vocabulary import ops


@checks_graphs
class Runner:
    """A loaded model. Random operators are pinned, so the same feeds always give the same outputs.

    Without `keep_shapes` the runtime is not told the shapes that the file records. With `trace`, onnxruntime writes a
    profile whose path starts so.

    >>> from graphtools import load_sample
    >>> from graphtools.runtime import make_feeds
    >>> graph = load_sample("text_classifier")
    >>> with Runner(graph) as runner:
    ...     runner.run(make_feeds(graph))["probabilities"].shape
    (2, 3)
    """

    def __init__(
        self, graph: Graph | Side, *, keep_shapes: bool = True, trace: Path | None = None, verbose: bool = False
    ) -> None:
        side = Side.of(graph)
        runtime = self._runtime = side.runtime
        self._who = "onnxruntime" if runtime.is_onnxruntime else runtime.name
        self._worker = take_worker()
        try:
            data, folder, is_random = onnx.runnable(side.graph, keep_shapes=keep_shapes, rounded=runtime.rounded)
            self._model = Model(data, folder.absolute(), runtime.option, runtime.disabled, trace, verbose)
            outputs, notes, precision = self._load()
        except BaseException as error:
            give_back(self._worker)
            if isinstance(error, FormatError) and not isinstance(error, StorageError):  # that is no fault of a model
                raise CannotRun(str(error)) from error
            raise
        self._reloads, self._is_fresh, self._is_closed = is_random and not trace, True, False
        self.notes: list[str] = notes
        """What the runtime says of how it runs the model, such as a fall back to another provider."""
        self.precision: str | None = precision
        """The narrower type that the runtime computes floats in, if it does."""
        self.outputs = [_descriptor(*each) for each in outputs] if runtime.is_onnxruntime else _named(side.graph)
        """What onnxruntime infers of each output, in order. It does not tell a scalar from an unknown rank."""

    def _load(self) -> Any:
        seconds = self._runtime.timeout * LOADING_FACTOR
        return self._worker.ask(self._who, seconds, "load", self._runtime.name, self._model)

    def run(self, feeds: Mapping[str, Any]) -> Values:
        """Every output by its tensor name. Raises `CannotRun`."""
        if not self._worker.is_usable:  # the last run killed it
            self._worker = take_worker()
            self._load()
        elif self._reloads and not self._is_fresh:  # a seed starts its generator once for each load
            self._load()
        self._is_fresh = False
        values = self._worker.ask(self._who, self._runtime.timeout, "run", dict(feeds))
        if lacking := [each.name for each in self.outputs if each.name not in values]:
            raise CannotRun(f"{self._who} did not give the output {lacking[0]!r}.")
        return {each.name: values[each.name] for each in self.outputs}

    def log(self) -> str:
        """What the runtime printed while it last loaded or ran."""
        return self._worker.log()

    def end_profiling(self) -> Path:
        """The profile of the runs so far, for a runner with a `trace`."""
        return Path(self._worker.ask(self._who, self._runtime.timeout * LOADING_FACTOR, "end_profiling"))

    def close(self) -> None:
        if not self._is_closed:
            self._is_closed = True
            if self._worker.is_usable:
                self._worker.ask(self._who, self._runtime.timeout * LOADING_FACTOR, "unload")
            give_back(self._worker)

    def __enter__(self) -> Runner:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _descriptor(name: str, kind: str, shape: list[int | str | None]) -> Descriptor:
    dtype = re.sub(r"\btensor\((\w+)\)", r"\1", kind).replace("seq(", "sequence(").replace(",", ", ")
    dtype = re.sub(r"\w+", lambda word: onnx.dtype_name(word[0]), dtype)
    return Descriptor(name, dtype, tuple(-1 if dim is None else dim for dim in shape) or None)


def _named(graph: Graph) -> list[Descriptor]:
    """The outputs' names alone: what another runtime infers is not taken on trust."""
    exits = (graph.nodes[position] for position in topology(graph).of_type([ops.NET_OUTPUT]))
    return [Descriptor(tensor_name(graph, port)) for node in exits for port in node.inputs if port]
