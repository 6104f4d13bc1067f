"""Taking a region out of Kokoro, against onnx.utils.extract_model on the same inputs and outputs."""

import sys
import tempfile
from pathlib import Path

from benchmarks.measure import GRAPHTOOLS, measure, report
from benchmarks.models import model_path
from graphtools import extract, load

NAME_SCOPES = ("/encoder/predictor/text_encoder", "/encoder/bert", "/decoder/decoder/generator/resblocks.3")

_PEER = """
import sys
from onnx.utils import extract_model
extract_model(*sys.argv[1:3], *(names.split("\\n") for names in sys.argv[3:]), check_model=False)
"""


def main() -> None:
    model = model_path("kokoro")
    graph = load(model)
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "region.onnx")
        for path in sys.argv[1:] or NAME_SCOPES:
            region = extract(graph, name_scope=path)
            names = ("\n".join(region.names(ports)) for ports in (region.inputs, region.outputs))
            peer = measure(sys.executable, "-c", _PEER, model, out, *names, repeats=2)
            ours = measure(*GRAPHTOOLS, "extract", model, "--scope", path, "--out", out, repeats=2)
            report(f"{path}: CPU", ours.cpu, peer.cpu, "s", 0.3)
            report(f"{path}: peak memory", ours.peak_mb, peer.peak_mb, "MB", 0.3)


if __name__ == "__main__":
    main()
