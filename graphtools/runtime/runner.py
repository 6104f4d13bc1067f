"""Evaluate a graph with onnxruntime."""

from __future__ import annotations

import ctypes
import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy

from graphtools.errors import FormatError, GraphToolsError, StorageError
from graphtools.formats import onnx
from graphtools.formats.plumbing.scratch import Scratch, writing_scratch
from graphtools.model import Descriptor, Graph
from graphtools.model.arguments import checks_graphs
from graphtools.model.dtypes import BITS
from graphtools.runtime.values import Values

# It is read when the library loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime

onnxruntime.disable_telemetry_events()

_NOISE = re.compile(
    r"\[ONNXRuntimeError\] : \d+ : \w+ : |Load model from .*? failed:|\S+\.(?:cc|h):\d+ (?:.*?\)(?: const)? )?"
)
"""Status codes, the scratch file's path and C++ signatures in onnxruntime's messages."""


class CannotRun(GraphToolsError):
    """onnxruntime cannot load the model, or cannot run it on these inputs. This says nothing of a cut."""


@checks_graphs
class Runner:
    """A loaded model. Random operators are pinned, so the same feeds always give the same outputs.

    Without `keep_shapes` the runtime is not told the shapes that the file records. The `rounded` tensors are held in
    their own type, where the runtime would keep float32 between float16 operators.

    >>> from graphtools import load_sample
    >>> from graphtools.runtime import make_feeds
    >>> graph = load_sample("text_classifier")
    >>> with Runner(graph) as runner:
    ...     runner.run(make_feeds(graph))["probabilities"].shape
    (2, 3)
    """

    def __init__(
        self,
        graph: Graph,
        *,
        optimised: bool = False,
        keep_shapes: bool = True,
        rounded: Collection[str] = (),
        profiled: bool = False,
    ) -> None:
        self._options = onnxruntime.SessionOptions()
        self._options.log_severity_level = 4
        self._options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        if not optimised:
            self._options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self._folder = Scratch()
        self._path = self._folder.path / "model.onnx"
        self._options.enable_profiling, self._options.profile_file_prefix = profiled, str(self._folder.path / "times")
        self._has_drawn = False
        try:
            with as_cannot_run(), writing_scratch():
                self._is_random = onnx.write_runnable(graph, self._path, keep_shapes=keep_shapes, rounded=rounded)
                self._session = self._load()
        except GraphToolsError:
            self.close()
            raise
        self.outputs: list[Descriptor] = list(map(_descriptor, self._session.get_outputs()))
        """What the runtime infers of each output, in order. It does not tell a scalar from an unknown rank."""

    def _load(self) -> Any:
        return onnxruntime.InferenceSession(self._path, self._options, ["CPUExecutionProvider"], enable_fallback=0)

    def _unused_session(self) -> Any:
        """A seed starts its generator once per session."""
        if self._has_drawn:
            self._session = self._load()
        self._has_drawn = self._is_random and not self._options.enable_profiling
        return self._session

    def run(self, feeds: Mapping[str, Any]) -> Values:
        """Every output by its tensor name. Raises `CannotRun`."""
        foreign = [each.name for each in self.outputs if _is_foreign(each.dtype)]
        plain = [each.name for each in self.outputs if not _is_foreign(each.dtype)]
        values: Values = {}
        with as_cannot_run():
            if plain:
                fed = {name: _wrapped(v) if _is_foreign_array(v) else v for name, v in feeds.items()}
                values.update(zip(plain, self._unused_session().run(plain, fed), strict=True))
            if foreign:  # only the call that takes nothing but tensors can return these
                fed = {name: _wrapped(value) for name, value in feeds.items()}
                results = self._unused_session().run_with_ort_values(foreign, fed)
                values.update(zip(foreign, map(_unwrapped, results), strict=True))
        # onnxruntime 1.23 returns an output that is also an input as a view, which does not keep the input alive.
        values.update({name: deepcopy(values[name]) for name in values.keys() & feeds.keys()})
        return {each.name: values[each.name] for each in self.outputs}

    def end_profiling(self) -> Path:
        """The trace of a `profiled` runner's runs. It goes when the runner closes."""
        return Path(self._session.end_profiling())

    def close(self) -> None:
        self._session = None
        self._folder.close()

    def __enter__(self) -> Runner:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@contextmanager
def as_cannot_run() -> Iterator[None]:
    try:
        yield
    except StorageError:  # it must not pass for a fault of the model or of a cut
        raise
    except FormatError as error:
        raise CannotRun(str(error)) from error
    except Exception as error:  # onnxruntime's errors share no base class
        raise CannotRun(f"onnxruntime: {' '.join(_NOISE.sub('', str(error)).split()):.500}") from error


def _descriptor(output: Any) -> Descriptor:
    dtype = re.sub(r"\btensor\((\w+)\)", r"\1", output.type).replace("seq(", "sequence(").replace(",", ", ")
    dtype = re.sub(r"\w+", lambda word: onnx.dtype_name(word[0]), dtype)
    return Descriptor(output.name, dtype, tuple(-1 if dim is None else dim for dim in output.shape) or None)


def _is_foreign(dtype: str | None) -> bool:
    """Whether this is a type that NumPy itself lacks, such as bfloat16."""
    return dtype in BITS and hasattr(ml_dtypes, dtype)


def _is_foreign_array(value: object) -> bool:
    return isinstance(value, numpy.ndarray) and _is_foreign(value.dtype.name)


def _wrapped(array: Any) -> Any:
    if not _is_foreign_array(array):
        return onnxruntime.OrtValue.ortvalue_from_numpy(numpy.require(array, requirements="C"))
    code, data = onnx.packed_array(array)
    value = onnxruntime.OrtValue.ortvalue_from_shape_and_type(array.shape, code)
    ctypes.memmove(value.data_ptr(), data, min(len(data), value.tensor_size_in_bytes()))
    return value


def _unwrapped(value: Any) -> Any:
    size = value.tensor_size_in_bytes()
    data = ctypes.string_at(value.data_ptr(), size) if size else b""
    return onnx.unpacked_array(value.element_type(), value.shape(), data)
