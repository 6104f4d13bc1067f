"""Make twins of the cached models with other people's tools, at their defaults. What is there already is kept.

Each twin lies beside its model as `NAME.onnx`, with its weights in `NAME.onnx.data`.
"""

import argparse
import logging
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
from onnxruntime import quantization

from conformance.gauntlet.cache import CACHE, read_samples
from conformance.gauntlet.plan import HELD_OUT, OPENVINO, PLAN

_Levels = onnxruntime.GraphOptimizationLevel
_FAMILIES = {"dinov2": "vit", "vit": "vit", "t5": "t5", "distilgpt2": "gpt2", "whisper": "bart"}
"""What the transformer optimiser calls each architecture that is no BERT."""


class _Calibration(quantization.CalibrationDataReader):
    def __init__(self, folder: Path) -> None:
        self._samples = iter(read_samples(folder))

    def get_next(self) -> Any:
        return next(self._samples, None)


def _copy(model: Path, _: Path) -> onnx.ModelProto:
    return onnx.load(model)


def _other_export(model: Path, _: Path) -> onnx.ModelProto:
    return onnx.load(CACHE / model.parent.name.replace("torchscript", "dynamo") / model.name)


def _published_int8(*_: Path) -> onnx.ModelProto:
    from benchmarks.models import model_path

    return onnx.load(model_path("minilm-quantised"))


def _optimised(level: Any, model: Path, scratch: Path) -> onnx.ModelProto:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level, options.optimized_model_filepath = level, str(scratch)
    options.log_severity_level = 3
    onnxruntime.InferenceSession(onnx.load(model).SerializeToString(), options)
    return onnx.load(scratch)


def _fused(model: Path, _: Path) -> onnx.ModelProto:
    from onnxruntime.transformers.optimizer import optimize_model

    fused = optimize_model(str(model), _FAMILIES.get(model.parent.name.split("-")[0], "bert"))
    fused.topological_sort()
    return fused.model


def _slim(model: Path, _: Path) -> onnx.ModelProto:
    import onnxslim

    return onnxslim.slim(onnx.load(model))


def _float16(model: Path, _: Path) -> onnx.ModelProto:
    from onnxruntime.transformers.onnx_model import OnnxModel

    twin = OnnxModel(onnx.load(model))
    twin.convert_float_to_float16(use_symbolic_shape_infer=False, keep_io_types=True)
    twin.topological_sort()
    return twin.model


def _dynamic_int8(model: Path, scratch: Path) -> onnx.ModelProto:
    quantization.quantize_dynamic(_without_records(model), scratch)
    return onnx.load(scratch)


def _static_int8(model: Path, scratch: Path, **options: Any) -> onnx.ModelProto:
    quantization.quantize_static(_without_records(model), scratch, _Calibration(model.parent), **options)
    return onnx.load(scratch)


def _without_records(model: Path) -> onnx.ModelProto:
    """The quantiser transposes weights, and then trips over the shapes that PyTorch recorded for them."""
    loaded = onnx.load(model)
    del loaded.graph.value_info[:]
    return loaded


MAKERS: dict[str, Callable[[Path, Path], onnx.ModelProto]] = {
    "copy": _copy,
    "other-export": _other_export,
    "basic": partial(_optimised, _Levels.ORT_ENABLE_BASIC),
    "extended": partial(_optimised, _Levels.ORT_ENABLE_EXTENDED),
    "all": partial(_optimised, _Levels.ORT_ENABLE_ALL),
    "fused": _fused,
    "slim": _slim,
    "float16": _float16,
    "published-int8": _published_int8,
    "dynamic-int8": _dynamic_int8,
    "qdq": _static_int8,
    "qdq-per-channel": partial(_static_int8, per_channel=True),
    "qoperator": partial(
        _static_int8, quant_format=quantization.QuantFormat.QOperator, activation_type=quantization.QuantType.QUInt8
    ),
}


def make_twin(folder: Path, name: str) -> None:
    path = folder / f"{name}.onnx"
    if name == OPENVINO or path.exists():
        return
    logging.getLogger().setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        twin = MAKERS[name](folder / "model.onnx", Path(scratch, "made.onnx"))
        onnx.save(twin, Path(scratch, path.name), save_as_external_data=True, location=f"{path.name}.data")
        for file in sorted(Path(scratch).glob(f"{path.name}*"), reverse=True):  # the weights first
            file.replace(folder / file.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="MODEL")
    parser.add_argument("--held-out", action="store_true", help="the architectures that are kept aside")
    arguments = parser.parse_args()
    plan = HELD_OUT if arguments.held_out else PLAN
    for model in arguments.names or plan:
        for twin in plan[model]:
            try:
                make_twin(CACHE / model, twin)
            except Exception as error:  # each tool has errors of its own, and none of them is a finding here
                print(f"{model}/{twin} could not be made: {error!r:.300}", flush=True)
            else:
                print(f"ready: {model}/{twin}", flush=True)


if __name__ == "__main__":
    main()
