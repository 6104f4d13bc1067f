"""Bisection by comparing an ONNX model's values with those of a twin or of another runtime. It loads numpy."""

from graphtools.bisection.against.search import Fault, FaultReport, bisect_against

__all__ = ["Fault", "FaultReport", "bisect_against"]
