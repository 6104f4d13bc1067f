"""Which twins are made of which model."""

OPENVINO = "openvino"
"""The model itself in another runtime, which needs no file."""

_STATIC = ("qdq", "qdq-per-channel", "qoperator")
_TRANSFORMER = ("copy", "extended", "fused", "slim", "float16", "dynamic-int8")

PLAN = {
    "resnet50-torchscript": (*_STATIC, "copy", "other-export", "extended", "all", "float16", OPENVINO),
    "minilm": (*_TRANSFORMER, "published-int8", "qdq", OPENVINO),
    "dinov2-torchscript": (*_TRANSFORMER, "other-export"),
    "dinov2-dynamo": ("copy", "all", "slim", "float16", OPENVINO),
    "resnet50-dynamo": ("basic", "slim", "float16", "qdq-per-channel"),
    "t5-encoder-torchscript": ("copy", "extended", "slim", "float16", "dynamic-int8", "other-export"),
    "t5-encoder-dynamo": ("copy", "basic", "fused", OPENVINO),
    "whisper-encoder-torchscript": (*_TRANSFORMER, "qdq-per-channel", "other-export"),
    "whisper-encoder-dynamo": ("copy", "all", "float16", "dynamic-int8", OPENVINO),
    "distilgpt2-torchscript": ("slim", "fused"),
    "distilgpt2-dynamo": ("extended", "float16"),
    "distilgpt2-optimum": ("basic", "dynamic-int8"),
    "piper": ("copy", "extended", "slim"),
}
HELD_OUT = {
    "distilbert-dynamo": (*_TRANSFORMER, OPENVINO),
    "vit-torchscript": (*_TRANSFORMER, "qdq-per-channel"),
}
"""Nothing is tuned on these. They are run once, when the work on the others is done."""
SMALL = {
    "small-cnn": (*_STATIC, "copy", "all", "float16"),
    "minilm-seeded": ("extended", "published-int8"),
}
"""What CI runs. It needs no PyTorch."""
