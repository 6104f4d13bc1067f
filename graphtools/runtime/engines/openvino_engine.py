"""OpenVINO, with its defaults, on the device that the option names."""

import contextlib
import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from graphtools.errors import GraphToolsError, listing
from graphtools.runtime.engines import Model

_PRECISIONS = {"f16": "float16", "bf16": "bfloat16"}


class OpenVino:
    def __init__(self, model: Model) -> None:
        # Importing OpenVINO would report its use over the network. Without this package it uses a silent stand-in.
        sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
        try:
            import openvino
        except ImportError as error:
            raise GraphToolsError("OpenVINO is not installed. Install it with: pip install openvino") from error
        core, device = openvino.Core(), (model.option or "CPU").upper()
        if device != "CPU" and not any(each.startswith(device) for each in core.available_devices):
            raise GraphToolsError(f"OpenVINO has no device {device!r} here, only {listing(core.available_devices)}.")
        with contextlib.chdir(model.folder):  # where it looks for the weights of a model in memory
            self._compiled = core.compile_model(core.read_model(model.data), device, {"PERF_COUNT": bool(model.trace)})
        self._request, self._trace = self._compiled.create_infer_request(), model.trace
        self._events: list[dict[str, Any]] = []
        kind = self._compiled.get_property("INFERENCE_PRECISION_HINT").get_type_name()
        self.precision = _PRECISIONS.get(kind)
        self.notes = [f"OpenVINO computed floats in {self.precision or 'float32'} on {device}."]

    def run(self, feeds: Mapping[str, Any]) -> dict[str, Any]:
        # It drops the inputs that nothing reads, and gives a tensor that is passed on unchanged several names.
        taken = {name for port in self._compiled.inputs for name in port.get_names()}
        results = self._request.infer({name: value for name, value in feeds.items() if name in taken})
        if self._trace:
            self._note_times()
        return {name: results[n] for n, port in enumerate(self._compiled.outputs) for name in port.get_names()}

    def _note_times(self) -> None:
        """As the events of onnxruntime's profile, one after another."""
        self._events.append({"name": "model_run", "ts": len(self._events), "dur": 0})
        for step in self._request.profiling_info:
            if microseconds := step.real_time.total_seconds() * 1e6:
                name = f"{step.node_name.removesuffix('/WithoutBiases')}_kernel_time"
                self._events.append({"name": name, "cat": "Node", "ts": len(self._events), "dur": microseconds})

    def end_profiling(self) -> Path:
        assert self._trace
        self._trace.write_text(json.dumps(self._events))
        return self._trace
