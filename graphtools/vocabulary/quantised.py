"""ONNX's operators on quantised values."""

from graphtools.vocabulary.carriers import DEQUANTISE, QUANTISE

INTEGER_OPS: dict[str, tuple[str, slice | tuple[int, ...]]] = {
    "QLinearConv": ("Conv", (0, 3, 8)),
    "QGemm": ("Gemm", (0, 3, 6)),
    "QLinearWhere": ("Where", (0, 1, 4)),
    "QLinearConcat": ("Concat", slice(2, None, 3)),
    **{f"QLinear{kind}": (kind, (0, 3)) for kind in ("MatMul", "Add", "Mul")},
    **{f"QLinear{kind}": (kind, (0,)) for kind in ("Sigmoid", "LeakyRelu", "Softmax", "AveragePool")},
    "QLinearGlobalAveragePool": ("GlobalAveragePool", (0,)),
}
"""The operator that each stands for, and the inputs that are its operands, each before its scale and zero point."""

RESULT_SCALES = (
    dict.fromkeys(INTEGER_OPS, 3)
    | dict.fromkeys(("QLinearConv", "QLinearMatMul", "QLinearAdd", "QLinearMul"), 6)
    | {"QGemm": 7, "QLinearWhere": 7, "QLinearConcat": 0}
)
"""The input that holds the scale of each one's result. Its zero point follows."""

MOVES_VALUES = frozenset(
    {"Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose", "Gather", "Slice", "Split", "Pad", "Resize"}
    | {"MaxPool", "DepthToSpace", "Identity"}
)
"""Those that take quantised values at their first input, and give them in the same scale."""

WEIGHT_ONLY = frozenset({"MatMulNBits", "MatMulBnb4", "GatherBlockQuantized"})
QUANTISED = (
    frozenset(INTEGER_OPS)
    | QUANTISE
    | DEQUANTISE
    | WEIGHT_ONLY
    | {"MatMulInteger", "ConvInteger", "MatMulIntegerToFloat", "DynamicQuantizeMatMul", "DynamicQuantizeLSTM"}
    | {"QAttention", "QEmbedLayerNormalization"}
)
