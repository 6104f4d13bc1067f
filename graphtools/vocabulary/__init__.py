"""The words that GE, ONNX and TensorFlow use in their graphs: op types, attribute names and type numbers."""
