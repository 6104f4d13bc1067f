"""The two sample networks in plain numpy. Only their weights come from the sample files."""

import json

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def weights(path):
    nodes = json.loads(path.read_text("utf-8"))["nodes"]
    tensors = {node["name"]: node["attrs"]["value"]["$tensor"] for node in nodes if node["type"] == "Const"}
    return {name: np.reshape(tensor["values"], tensor.get("shape", -1)) for name, tensor in tensors.items()}


def softmax(x, axis=-1):
    return np.exp(x) / np.exp(x).sum(axis, keepdims=True)


def conv(x, kernel, pads, stride=1):
    """NCHW throughout; `pads` is top, bottom, left, right."""
    padded = np.pad(x, [(0, 0), (0, 0), pads[:2], pads[2:]])
    windows = sliding_window_view(padded, kernel.shape[2:], (2, 3))[:, :, ::stride, ::stride]
    return np.einsum("nchwij,ocij->nohw", windows, kernel)


def normalised(x, axes, epsilon):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + epsilon)


def gelu(x):
    return x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))


def small_convnet(w, image):
    x = np.maximum(conv(image, w["conv1/weight"], (1, 1, 1, 1)) + w["conv1/bias"][:, None, None], 0)
    x = x.reshape(-1, 4, 6, 2, 6, 2).max((3, 5))
    x = conv(x, w["conv2/weight"], (1, 0, 0, 1), stride=2)
    x = np.where(x > 0, x, x / 10).mean((2, 3))
    return softmax(x @ w["dense/weight"].T + w["dense/bias"])


def small_transformer(w, tokens, mask):
    def norm(name, x):
        return normalised(x, -1, 1e-5) * w[f"{name}/gamma"] + w[f"{name}/beta"]

    def dense(name, x):
        return x @ w[f"{name}/weight"] + w[f"{name}/bias"]

    query, key, value = np.split(dense("attention/qkv", norm("attention/norm", tokens)), 3, -1)
    heads = [
        softmax(query[..., part] @ key[..., part].swapaxes(1, 2) / 2 + mask) @ value[..., part]
        for part in (slice(0, 4), slice(4, 8))
    ]
    x = tokens + dense("attention/out", np.concatenate(heads, -1))
    return x + dense("mlp/down", gelu(dense("mlp/up", norm("mlp/norm", x))))
