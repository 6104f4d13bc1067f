"""onnxruntime: plain, with its optimiser, and with another execution provider."""

import ctypes
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy

from graphtools.errors import GraphToolsError, listing
from graphtools.model.dtypes import BITS
from graphtools.runtime.engines import Model

# It is read when the library loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime

onnxruntime.disable_telemetry_events()

_CPU = "CPUExecutionProvider"
_PACKAGES = {"cann": "cann", "cuda": "gpu", "tensorrt": "gpu", "dml": "directml", "openvino": "openvino", "qnn": "qnn"}
_NOISE = re.compile(
    r"\[ONNXRuntimeError\] : \d+ : \w+ : |Load model from .*? failed:|\S+\.(?:cc|h):\d+ (?:.*?\)(?: const)? )?"
)
"""Status codes, a scratch file's path and C++ signatures in onnxruntime's messages."""


class Plain:
    """On the CPU, with every optimisation off: the reference that all else is held against."""

    def __init__(self, model: Model) -> None:
        self.notes: list[str] = []
        with _plain_errors():
            self._session = self._load(model)
        self.outputs = [(each.name, each.type, each.shape) for each in self._session.get_outputs()]

    def _load(self, model: Model) -> Any:
        return _session(model, _options("ORT_DISABLE_ALL"))

    def run(self, feeds: Mapping[str, Any]) -> dict[str, Any]:
        foreign = [name for name, kind, _ in self.outputs if _is_foreign(kind)]
        plain = [name for name, kind, _ in self.outputs if not _is_foreign(kind)]
        values: dict[str, Any] = {}
        with _plain_errors():
            if plain:
                fed = {name: _wrapped(v) if _is_foreign_array(v) else v for name, v in feeds.items()}
                values.update(zip(plain, self._session.run(plain, fed), strict=True))
            if foreign:  # only the call that takes nothing but tensors can return these
                fed = {name: _wrapped(value) for name, value in feeds.items()}
                results = self._session.run_with_ort_values(foreign, fed)
                values.update(zip(foreign, map(_unwrapped, results), strict=True))
        # onnxruntime 1.23 returns an output that is also an input as a view, which does not keep the input alive.
        return values | {name: deepcopy(values[name]) for name in values.keys() & feeds.keys()}

    def end_profiling(self) -> Path:
        return Path(self._session.end_profiling())


class Optimised(Plain):
    """On the CPU, after the optimiser at the level that the option names."""

    def _load(self, model: Model) -> Any:
        return _session(model, _options(f"ORT_ENABLE_{(model.option or 'all').upper()}"))


class Provider(Plain):
    """With the execution provider that the option names, and the optimiser on, as users run one."""

    def _load(self, model: Model) -> Any:
        name = _provider_named(model.option)
        options = _options("ORT_ENABLE_ALL")
        if name == _CPU:
            return _session(model, options)
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
        try:
            session = _session(model, options, [name])
        except Exception:
            session = _session(model, _options("ORT_ENABLE_ALL"), [name, _CPU])
            self.notes.append(f"{name} does not take all of the model: some or all nodes fell back to the CPU.")
        if name not in session.get_providers():
            raise GraphToolsError(f"{name} is installed, but did not start. Are its drivers and libraries there?")
        return session


def _provider_named(word: str) -> str:
    short = word.lower().removesuffix("executionprovider")
    present: list[str] = onnxruntime.get_available_providers()
    if found := [name for name in present if name.lower() == f"{short}executionprovider"]:
        return found[0]
    remedy = f" Install it with: pip install onnxruntime-{_PACKAGES[short]}" if short in _PACKAGES else ""
    raise GraphToolsError(f"this onnxruntime has no provider {word!r}, only {listing(present, 9)}.{remedy}")


def save_optimised(source: Path, result: Path, weight_file: str | None, level: str) -> None:
    options = _options(f"ORT_ENABLE_{level.upper()}")
    options.optimized_model_filepath = str(result)
    if weight_file:
        options.add_session_config_entry("session.optimized_model_external_initializers_file_name", weight_file)
    with _plain_errors():
        onnxruntime.InferenceSession(source, options, [_CPU], enable_fallback=0)


def _options(level: str) -> Any:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, level)
    return options


def _session(model: Model, options: Any, providers: list[str] | None = None) -> Any:
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(model.folder))
    if model.trace:
        options.enable_profiling, options.profile_file_prefix = True, str(model.trace)
    else:  # both pay off only over many runs, and planning a pattern takes the square of the live tensors
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    if model.is_verbose:
        options.log_severity_level = 1
    return onnxruntime.InferenceSession(
        model.data, options, providers or [_CPU], enable_fallback=0, disabled_optimizers=list(model.disabled)
    )


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except (GraphToolsError, MemoryError):
        raise
    except Exception as error:  # onnxruntime's errors share no base class
        raise RuntimeError(_NOISE.sub("", str(error))) from error


def _is_foreign(kind: str) -> bool:
    """Whether onnxruntime's name is that of a tensor type that NumPy itself lacks, such as bfloat16."""
    return bool(re.fullmatch(r"tensor\((bfloat16|float[468]e\w+|u?int[24])\)", kind))


def _is_foreign_array(value: object) -> bool:
    return isinstance(value, numpy.ndarray) and value.dtype.name in BITS and hasattr(ml_dtypes, value.dtype.name)


def _wrapped(array: Any) -> Any:
    if not _is_foreign_array(array):
        return onnxruntime.OrtValue.ortvalue_from_numpy(numpy.require(array, requirements="C"))
    from graphtools.formats.onnx import packed_array

    code, data = packed_array(array)
    value = onnxruntime.OrtValue.ortvalue_from_shape_and_type(array.shape, code)
    ctypes.memmove(value.data_ptr(), data, min(len(data), value.tensor_size_in_bytes()))
    return value


def _unwrapped(value: Any) -> Any:
    from graphtools.formats.onnx import unpacked_array

    size = value.tensor_size_in_bytes()
    data = ctypes.string_at(value.data_ptr(), size) if size else b""
    return unpacked_array(value.element_type(), value.shape(), data)
