"""Run ONNX graphs in a child process: seeded inputs, recovering the types at a cut, and the numeric check."""

import lazy_loader

# Every cut passes through `probe_boundary`, so numpy and onnxruntime load only with the names that use them.
__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)

__all__ = [
    "Runner",
    "Runtime",
    "Side",
    "make_feeds",
    "probe_boundary",
    "recover_border",
    "region_inputs",
    "running_in",
    "tensor_values",
    "verify_numeric",
]
