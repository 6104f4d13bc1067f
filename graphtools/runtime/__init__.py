"""Run ONNX graphs with onnxruntime: seeded inputs, recovering the types at a cut, and the numeric check."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from graphtools.runtime.recovery import probe_boundary

if TYPE_CHECKING:
    from graphtools.formats.data.arrays import npz_bytes, read_feeds, save_feeds
    from graphtools.runtime.compare import Difference, TensorSummary
    from graphtools.runtime.feeds import feeds_to_try, fit_feeds, input_sizes, make_feeds
    from graphtools.runtime.runner import CannotRun, Runner
    from graphtools.runtime.verify import NumericReport, Run, verify_numeric

__all__ = [
    "CannotRun",
    "Difference",
    "NumericReport",
    "Run",
    "Runner",
    "TensorSummary",
    "feeds_to_try",
    "fit_feeds",
    "input_sizes",
    "make_feeds",
    "npz_bytes",
    "probe_boundary",
    "read_feeds",
    "save_feeds",
    "verify_numeric",
]

_NAMES_BY_MODULE = {
    "graphtools.formats.data.arrays": ("npz_bytes", "read_feeds", "save_feeds"),
    "graphtools.runtime.compare": ("Difference", "TensorSummary"),
    "graphtools.runtime.feeds": ("feeds_to_try", "fit_feeds", "input_sizes", "make_feeds"),
    "graphtools.runtime.runner": ("CannotRun", "Runner"),
    "graphtools.runtime.verify": ("NumericReport", "Run", "verify_numeric"),
}


def __getattr__(name: str) -> Any:
    """Every cut passes through `probe_boundary`, so numpy and onnxruntime load only with the names that use them."""
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
