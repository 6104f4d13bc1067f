"""Op types of GE, ONNX and ATB, sorted into as many kinds as colours can tell apart."""

import re
from functools import lru_cache

from graphtools.vocabulary import carriers, ops

_PATTERNS = {
    "matrix, convolution": r".*(Conv(?!er)|MatMul|Matmul|Gemm|Attention|LSTM|GRU|RNN).*|Einsum|FullyConnection|Linear.*"
    r"|Deconvolution",
    "norm, reduce, pool": r".*(Norm(?!al\b|al[^i])|Pool|Reduce|Softmax|Reduction).*|BN[A-Z].*|Arg(Max|Min).*|TopK.*|LRN"
    r"|Cum[Ss]um.*",
    "activation": r".*([Rr]elu|[Gg]elu|Sigmoid|Swish|Activation).*|Tanh|Elu|Selu|Celu|Mish|Softplus|Softsign|Clip.*",
    "elementwise": r"(Add|Sub|Mul|Div|Pow)[Ns]?|AddV2|BiasAdd|RealDiv|Floor(Div|Mod)?|Mod|Power|Square|Sqrt|Rsqrt|Exp"
    r"|Log|Erf|Neg|Abs|Sign|Ceil|Round|Reciprocal|Sin|Cos|Atan|Sum|Mean|Min(imum)?|Max(imum)?|(Not)?Equal|Greater.*|Less.*"
    r"|And|Or|Xor|Not|Logical.*|Bitwise.*|Where|Select(V2)?|Elewise.*|Eltwise|SquaredDifference",
    "shape, copy": r"(Reshape|Transpose|Concat|Split|Slice|StridedSlice|Gather|Scatter|Squeeze|Unsqueeze|Expand|Flatten"
    r"|Shape|Pad|Tile|Pack|Unpack|Resize|Range|Fill|Broadcast|Permute|Identity|Memcpy|DepthTo|SpaceTo).*|Size|Rank"
    r"|ConstantOfShape",
}
_CONVERSION, _OTHER = "conversion", "other"
KINDS = (*_PATTERNS, _CONVERSION, _OTHER)


@lru_cache(maxsize=4096)
def kind_of(op_type: str) -> str | None:
    """None for an input, a weight or an output, which computes nothing.

    >>> [kind_of(each) for each in ("Conv2D", "com.microsoft::BiasGelu", "ReduceMeanD", "TransData", "RandomNormal")]
    ['matrix, convolution', 'activation', 'norm, reduce, pool', 'conversion', 'other']
    """
    name = op_type.rpartition("::")[2].removesuffix("Operation")[:100]
    if name in ops.GRAPH_INPUTS | ops.COPYABLE | {ops.NET_OUTPUT, ops.INNER_DATA, ops.INNER_NET_OUTPUT}:
        return None
    found = (kind for kind, pattern in _PATTERNS.items() if re.fullmatch(pattern, name))
    return next(found, _CONVERSION if name in carriers.CARRIERS else _OTHER)


@lru_cache(maxsize=4096)
def is_matrix(op_type: str) -> bool:
    """Whether it is a matrix product, a convolution or built on one: the operators that make a layer."""
    return kind_of(op_type) == KINDS[0]
