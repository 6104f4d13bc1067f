"""Carriers: operators whose first output is their first input's value, in another type or layout or as it is."""

QUANTISE = frozenset({"QuantizeLinear", "DynamicQuantizeLinear", "AscendQuant"})
DEQUANTISE = frozenset({"DequantizeLinear", "AscendDequant", "AscendAntiQuant"})
CONVERSIONS = frozenset({"Cast", "TransData"})
BLOCKED_LAYOUTS = frozenset({"ReorderInput", "ReorderOutput"})  # onnxruntime's own TransData

CARRIERS = QUANTISE | DEQUANTISE | CONVERSIONS | BLOCKED_LAYOUTS | {"Identity", "MemcpyAsync"}
