"""Compare the values inside an ONNX model with those of a twin. Importing this loads numpy and onnxruntime."""
