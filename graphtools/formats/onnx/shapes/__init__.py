"""Shape inference, one node at a time: by ONNX's own rules, and as formulas where those leave a size open."""
