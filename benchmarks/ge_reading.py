"""Reading GE's text dumps: CPU time against protobuf's own text parser, and memory against the file's size."""

import hashlib
import sys
import tarfile
import tempfile
from pathlib import Path

from benchmarks.measure import GRAPHTOOLS, measure, report
from graphtools import Graph, Tensor, load
from tests.corpus import CORPUS

ASCEND = CORPUS / "ascend"
DUMP_BYTES = 30_000_000
PEER = "import sys; from google.protobuf import text_format; {}; text_format.Parse(open(sys.argv[1]).read(), Model())"
GE_PEER = PEER.format("from graphtools.formats.ge.schema import ModelDef as Model")
ONNX_PEER = PEER.format("from onnx import ModelProto as Model")


def enlarge(dump: Path, item: str, out: Path) -> Path:
    """Repeat a real dump's nodes, under new names, until it has 30 MB."""
    text = dump.read_text("utf-8")
    start, end = text.index(f"\n  {item} {{"), text.index("\n  }", text.rindex(f"\n  {item} {{")) + len("\n  }")
    copies = []
    while len(copies) * (end - start) < DUMP_BYTES:
        copy = text[start:end]
        for field in ("name", "input", "output"):
            copy = copy.replace(f'\n    {field}: "', f'\n    {field}: "{len(copies)}/')
        copies.append(copy.replace(f'input: "{len(copies)}/"', 'input: ""'))
    out.write_text(text[:start] + "".join(copies) + text[end:], "utf-8")
    return out


def weight_digests(graph: Graph) -> dict[str, bytes]:
    values = {node.name: node.attrs.get("value") for node in graph.nodes}
    return {name: hashlib.sha256(value.read()).digest() for name, value in values.items() if isinstance(value, Tensor)}


def compare_speed(folder: Path) -> None:
    for kind, dump, item, peer in (
        ("ge_proto", "unet_ge_proto_00001_AfterInsertEventNodes.txt", "op", GE_PEER),
        ("ge_onnx", "oam_ge_onnx_00000000_graph_1_Build.pbtxt", "node", ONNX_PEER),
    ):
        file = enlarge(ASCEND / dump, item, folder / kind)
        ours, theirs = measure(*GRAPHTOOLS, "info", file, repeats=2), measure(sys.executable, "-c", peer, file)
        report(f"info on 30 MB of {kind} / text_format.Parse, CPU", ours.cpu, theirs.cpu, "s", at_most=0.25)


def compare_memory(folder: Path) -> None:
    with tarfile.open(ASCEND / "ncf_ge_onnx_00012_graph_14_Build.pbtxt.tar.gz") as archive:
        archive.extractall(folder / "ncf", filter="data")
    (dump,) = (folder / "ncf").iterdir()
    size = dump.stat().st_size / 1e6
    report("info on the NCF dump, peak / file size", measure(*GRAPHTOOLS, "info", dump).peak_mb, size, "MB", at_most=3)
    halves = folder / "halves"
    cut = measure(*GRAPHTOOLS, "slice", dump, "--cut", "dynamic_const_4", "--out", halves)
    report("slice and export it, peak / file size", cut.peak_mb, size, "MB")
    before = weight_digests(load(dump))
    after = weight_digests(load(halves / "sliced.txt")) | weight_digests(load(halves / "remaining.txt"))
    lost = sum(after.get(name) != digest for name, digest in before.items())
    report("its constants changed by export / constants", lost, len(before), "", at_most=0)


if __name__ == "__main__":
    if not ASCEND.is_dir():
        sys.exit("This benchmark needs the corpus of real files beside the checkout.")
    with tempfile.TemporaryDirectory() as scratch:
        compare_speed(Path(scratch))
        compare_memory(Path(scratch))
