"""Run ONNX graphs in a child process: seeded inputs, recovering the types at a cut, and the numeric check."""

import lazy_loader

# Every cut passes through `probe_boundary`, so numpy and onnxruntime load only with the names that use them.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
