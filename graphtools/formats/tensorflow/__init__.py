"""TensorFlow GraphDefs, binary and text."""

from graphtools.formats.plumbing.operators import TENSORFLOW_OPS, is_tensorflow
from graphtools.formats.tensorflow.reader import (
    FUNCTIONS,
    STORED_OP,
    read,
    read_text,
)
from graphtools.formats.tensorflow.signatures import Signature, TypedPort, signature
from graphtools.formats.tensorflow.values import DTYPE_NUMBERS, is_shape, string_tensor
from graphtools.formats.tensorflow.writer import ARGUMENT, ENDINGS, RESULT, save_graphdef

__all__ = [
    "ARGUMENT",
    "DTYPE_NUMBERS",
    "ENDINGS",
    "FUNCTIONS",
    "RESULT",
    "STORED_OP",
    "TENSORFLOW_OPS",
    "Signature",
    "TypedPort",
    "is_shape",
    "is_tensorflow",
    "read",
    "read_text",
    "save_graphdef",
    "signature",
    "string_tensor",
]
