"""ONNX's own backend test cases, cut at every node."""
