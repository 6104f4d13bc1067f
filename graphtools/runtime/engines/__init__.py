"""What runs in the worker process: one class for each runtime. Other packages add theirs by an entry point."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

ENTRY_POINTS = "graphtools.runtimes"
_ONNXRUNTIME = "graphtools.runtime.engines.onnxruntime_engine"
BUILT_IN = {
    "onnxruntime": f"{_ONNXRUNTIME}:Plain",
    "optimized": f"{_ONNXRUNTIME}:Optimised",
    "provider": f"{_ONNXRUNTIME}:Provider",
    "openvino": "graphtools.runtime.engines.openvino_engine:OpenVino",
}


@dataclass(frozen=True)
class Model:
    """What a runtime is asked to load. `data` is a serialised ONNX model, with external weights under `folder`."""

    data: bytes = field(repr=False)
    folder: Path
    option: str = ""
    """What the user wrote after the runtime's name and a colon."""
    disabled: tuple[str, ...] = ()
    """The optimiser's passes to leave out."""
    trace: Path | None = None
    """Where a profile is to go."""
    is_verbose: bool = False

    def whole(self) -> bytes:
        """The model with its weights inside, for a runtime that takes no external ones."""
        from graphtools.formats.onnx import with_weights_inside

        return with_weights_inside(self.data, self.folder)


class Engine(Protocol):
    """A loaded model. Any exception from it means "cannot run".

    It may have `notes`, sentences for the user, and `precision`, the type that it computes in if not the model's.
    """

    def run(self, feeds: Mapping[str, Any]) -> Mapping[str, Any]:
        """Every output by its name."""


def installed() -> dict[str, str]:
    """The class of each runtime, as `module:name`. Nothing is imported: that is left to the worker."""
    from importlib.metadata import entry_points

    return {entry.name: entry.value for entry in entry_points(group=ENTRY_POINTS)} | BUILT_IN


def engine_named(name: str) -> Callable[[Model], Engine]:
    from pkgutil import resolve_name

    engine: Callable[[Model], Engine] = resolve_name(BUILT_IN.get(name) or installed()[name])
    return engine
