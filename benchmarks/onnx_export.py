"""Writing both halves of an ONNX cut, against two calls of onnx.utils.extract_model; and a model over 2 GB."""

import compileall
import sys
import tempfile
from pathlib import Path

import numpy
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

import graphtools
from benchmarks.measure import GRAPHTOOLS, measure, report
from benchmarks.models import model_path
from graphtools import load, slice_graph

CHAIN_NODES = 100_000
LAYERS, WIDTH = 36, 4096  # 2.4 GB of float32
SHOWN_MB = 500

_PEER = """
import sys
from onnx.utils import extract_model
model, folder = sys.argv[1:3]
inputs, boundary, outputs = (names.split("\\n") for names in sys.argv[3:])
extract_model(model, folder + "/first.onnx", inputs, boundary, check_model=False)
extract_model(model, folder + "/second.onnx", boundary, outputs, check_model=False)
"""


def _save(nodes: list, weights: list, width: int, path: Path) -> Path:
    x, y = (helper.make_tensor_value_info(n, TensorProto.FLOAT, ["batch", width]) for n in ("t0", f"t{len(nodes)}"))
    graph = helper.make_graph(nodes, path.stem, [x], [y], weights)
    onnx.save(helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 18)]), path)
    return path


def chain_model(folder: Path) -> Path:
    """Relu and Add in turn; every Add reads the same weight."""
    nodes = [
        helper.make_node(*(("Add", [f"t{n}", "bias"]) if n % 2 else ("Relu", [f"t{n}"])), [f"t{n + 1}"], f"n{n}")
        for n in range(CHAIN_NODES)
    ]
    return _save(nodes, [numpy_helper.from_array(numpy.ones(8, "float32"), "bias")], 8, folder / "chain.onnx")


def large_model(folder: Path) -> Path:
    """Each layer moves its input one place along, so the output says if every weight arrived."""
    data, weights = numpy.roll(numpy.eye(WIDTH, dtype="float32"), 1, axis=1).tobytes(), []
    with (folder / "large.bin").open("wb") as file:
        for n in range(LAYERS):
            weight = TensorProto(name=f"w{n}", data_type=TensorProto.FLOAT, dims=[WIDTH] * 2, data_location="EXTERNAL")
            for key, value in {"location": "large.bin", "offset": file.tell(), "length": len(data)}.items():
                weight.external_data.add(key=key, value=str(value))
            weights.append(weight)
            file.write(data)
    nodes = [helper.make_node("MatMul", [f"t{n}", f"w{n}"], [f"t{n + 1}"], f"n{n}") for n in range(LAYERS)]
    return _save(nodes, weights, WIDTH, folder / "large.onnx")


def compare(what: str, model: Path, name: str, folder: Path, cpu: float, memory: float | None) -> None:
    cut = slice_graph(load(model), name)
    inputs = [node.outputs[0].name for node in cut.graph.nodes if node.type == "Data"]
    outputs = [cut.graph.node(port.node).outputs[port.number].name for port in cut.graph.nodes[-1].inputs]
    names = ["\n".join(each) for each in (inputs, [link.tensor for link in cut.links], outputs)]
    peer = measure(sys.executable, "-c", _PEER, model, folder, *names, repeats=3)
    command = (*GRAPHTOOLS, "slice", model, "--cut", name, "--out", folder / "halves")
    ours, probed = measure(*command, "--no-probe", repeats=3), measure(*command)
    report(f"{what}, --no-probe: CPU", ours.cpu, peer.cpu, "s", cpu)
    report(f"{what}, --no-probe: peak memory", ours.peak_mb, peer.peak_mb, "MB", memory)
    report(f"{what}, default: CPU", probed.cpu, peer.cpu, "s")
    report(f"{what}, default: peak memory", probed.peak_mb, peer.peak_mb, "MB")


def large(folder: Path) -> None:
    command = (*GRAPHTOOLS, "slice", large_model(folder), "--cut", "n1")
    report("2.4 GB of weights, cut shown: peak memory / limit", measure(*command).peak_mb, SHOWN_MB, "MB", 1)
    exported = measure(*command, "--out", folder / "large")
    report("2.4 GB of weights, halves written: peak memory / limit", exported.peak_mb, SHOWN_MB, "MB")
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.disable_prepacking", "1")
    start = value = numpy.arange(WIDTH, dtype="float32")[None]
    for half in ("sliced", "remaining"):
        onnx.checker.check_model(path := folder / "large" / f"{half}.onnx")
        session = onnxruntime.InferenceSession(path, options)
        (value,) = session.run(None, {session.get_inputs()[0].name: value})
    if not numpy.array_equal(value, numpy.roll(start, LAYERS)):
        raise SystemExit("the halves of the large model give a wrong result")
    print("2.4 GB of weights: both halves load, pass the checker and give the right result")


def main() -> None:
    wanted = sys.argv[1:] or ["kokoro", "chain", "large"]
    compileall.compile_dir(graphtools.__path__[0], quiet=1)  # as an installer has done for the peer
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if "kokoro" in wanted:
            nodes = onnx.load(model_path("kokoro")).graph.node
            # Inference describes the first boundary; the second needs a run.
            for percent in (50, 90):
                name = nodes[len(nodes) * percent // 100].name
                compare(f"Kokoro cut at {percent}%", model_path("kokoro"), name, folder, 0.6, 0.6)
        if "chain" in wanted:
            compare("100,000-node chain", chain_model(folder), f"n{CHAIN_NODES // 2}", folder, 0.7, None)
        if "large" in wanted:
            large(folder)


if __name__ == "__main__":
    main()
