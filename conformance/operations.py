"""Hold the multiply-accumulates of real exports against PyTorch's own count. Exits with 1 if one differs.

python -m conformance.operations PYTHON

PYTHON is the interpreter of the gauntlet's environment, which has PyTorch. The models have random weights.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from graphtools import load
from graphtools.memory import memory_use
from graphtools.search import tensor_sizes

_EXPORT = """
import json, sys, torch, transformers as t
from torch.utils.flop_counter import FlopCounterMode

small = dict(hidden_size=64, num_hidden_layers=2, num_attention_heads=4, attn_implementation="eager")
speech = dict(d_model=48, encoder_layers=2, max_source_positions=50, attn_implementation="eager")
nn, image = torch.nn, torch.rand(2, 3, 64, 64)
models = {
    "resnet": (t.ResNetModel(t.ResNetConfig(depths=[1, 1, 1, 1])), image),
    "mobilenet": (t.MobileNetV2Model(t.MobileNetV2Config(depth_multiplier=0.35)), image),
    "bert": (t.BertModel(t.BertConfig(intermediate_size=96, vocab_size=99, **small)), torch.ones(2, 9, dtype=int)),
    "whisper": (t.models.whisper.modeling_whisper.WhisperEncoder(t.WhisperConfig(**speech)), torch.rand(2, 80, 100)),
    "decoder": (nn.Sequential(nn.ConvTranspose2d(3, 6, 4, 2), nn.Conv2d(6, 4, 3, groups=2), nn.Linear(128, 5)), image),
}
counts = {}
for name, (model, given) in models.items():
    with FlopCounterMode(display=False) as counter:
        model.eval()(given)
    counts[name] = counter.get_total_flops() // 2
    torch.onnx.export(model, (given,), f"{sys.argv[1]}/{name}.onnx", dynamo=False)
print(json.dumps(counts))
"""


def main() -> int:
    differing = 0
    with tempfile.TemporaryDirectory() as folder:
        printed = subprocess.check_output([sys.argv[1], "-W", "ignore", "-c", _EXPORT, folder], text=True)
        for name, theirs in json.loads(printed.splitlines()[-1]).items():
            graph = load(Path(folder, f"{name}.onnx"))
            ours = memory_use(graph, tensor_sizes(graph)).to_json()["macs"]
            print(f"{name:<10} {ours:>13,} against PyTorch's {theirs:>13,}")
            differing += ours != theirs
    return int(differing > 0)


if __name__ == "__main__":
    sys.exit(main())
