import json
import os
import random

import onnx
import pytest

from graphtools import FormatError, LimitError, load
from graphtools.formats.opening.recognise import holds_graph, recognise
from tests.formats.ge.files import DUMP, model, om, partitions, refusal, saved, sized

SIGNATURE = "g (float[2] x) => (float[2] y) { y = Relu(x) }"
ONNX = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 17]> {SIGNATURE}')
TF_NODE = sized(1, sized(1, b"x") + sized(2, b"Placeholder"))
FILES = [
    ("ge_proto", DUMP),
    ("ge_proto", f"# ir_version: 6 node {{\n{DUMP}"),
    ("ge_proto", 'name: "g"\n' + 'input: "x:0"\n' * 10_000 + 'op { name: "x" }'),
    ("ge_onnx", 'ir_version: 6 producer_name: "GE" graph { node { op_type: "ge:Data" } }'),
    ("air", model().SerializeToString()),
    ("om", om(partitions())),
    ("atc_json", json.dumps({"attr": [{"key": "opType", "value": {"s": "x" * 100_000}}], "graph": []})),
    ("torchair", """node { name: "x" op: "Data" attr { key: "[o]0" value { s: '' } } }"""),
    ("onnx", ONNX.SerializeToString()),
    ("onnx", onnx.ModelProto(ir_version=8, doc_string="x" * 100_000, graph=ONNX.graph).SerializeToString()),
    ("onnx", onnx.ModelProto(graph=ONNX.graph, opset_import=ONNX.opset_import).SerializeToString()),
    ("onnx_text", str(ONNX)),
    ("onnx_text", "# a comment\n" + onnx.printer.to_text(ONNX)),
    ("onnx_text", SIGNATURE),
    ("tf_graphdef", TF_NODE),
    ("tf_graphdef_text", 'node { name: "x" op: "Conv2D" attr { key: "padding" value { s: "SAME" } } }'),
    ("atb", '{"modelName": "m", "nodes": [{"opName": "a", "opType": "b"}]}'),
    ("native", '{"nodes": [{"name": "x", "type": "Data", "attrs": {"opType": "graph"}}]}'),
    ("native", '{"nodes": [{"name": "x", "type": "Data"}]}'.encode("utf-8-sig")),
]


@pytest.mark.parametrize(("kind", "content"), FILES, ids=[kind for kind, _ in FILES])
def test_the_content_decides_and_not_the_name(kind, content, tmp_path):
    path = saved(tmp_path, content, "model.onnx" if kind == "air" else "model.air")
    assert recognise(path) == kind
    assert holds_graph(path)


REFUSED = [
    ("is empty", b""),
    ("is empty", b"\xef\xbb\xbf \r\n"),
    ("Git LFS pointer", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n"),
    ("a web page", "\n<!DOCTYPE html><html></html>"),
    ("not a graph", b"%PDF-1.7\n"),
    ("not a graph", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"),
    ("UTF-16. Save it as UTF-8", DUMP.encode("utf-16")),
    ("UTF-16. Save it as UTF-8", '{"nodes": []}'.encode("utf-16")),
    ("UTF-16. Save it as UTF-8", '\ufeff{"nodes": []}'.encode("utf-16-be")),
    ("starts with a comment", '// mine\n# too\n/* and\nthis */ {"nodes": []}'),
    ("line 2, column 1: not valid JSON: it allows no comments", '{"nodes":\n// none yet\n[]}'),
    ("Markdown code fence", '```json\n{"nodes": []}\n```\n'),
    ("Markdown code fence", f"```\n{DUMP}```\n"),
    ("Markdown code fence", '{"nodes": []}\n```\n'),
    ("trailing comma", '{"nodes": [],\n}'),
    ("JSON, but not a graph: the top level has no 'nodes'", '{"name": "a-package", "version": "1.0.0"}'),
    ("JSON, but not a graph: it holds 'rank_table'", '{"rank_table": {"count": 8}}'),
    ("JSON, but not a graph", "[1, 2, 3]"),
    ("JSON, but not a graph", '["a", "b"]'),
    ("count of fusion passes", '{"session_and_graph_id_0_0": {"graph_fusion": {"APass": {"effect_times": "1"}}}}'),
    ("count of fusion passes", '[{"graph_fusion": {}, "session_and_graph_id": "0_0"}]'),
    ("'nodes'", '{"ndoes": [{"name": "x", "type": "Data"}]}'),
    ("IO mapping", '{"version": 1, "sliced_nodes": []}'),
    ("SavedModel", b"\x08\x01" + sized(2, sized(1, b"") + sized(2, TF_NODE))),
    ("not a graph", "[INFO] GE: graph { op { name: x } }"),
    ("not a graph", "name,type\nx,Data\n"),
    ("not a graph", b"\0" * 1000),
    ("not a graph", onnx.numpy_helper.from_array(onnx.numpy_helper.np.ones(3), "t").SerializeToString()),
]


@pytest.mark.parametrize(("cause", "content"), REFUSED, ids=[cause for cause, _ in REFUSED])
def test_other_files_are_refused_with_the_cause(cause, content, tmp_path):
    assert cause in refusal(tmp_path, content)


def test_random_bytes_are_never_a_graph(tmp_path):
    chance = random.Random(1)
    for start in (b"", b"\x08", b"\n", b":") * 100:
        assert not holds_graph(saved(tmp_path, start + chance.randbytes(chance.choice([20, 5000]))))


def test_an_absent_file_is_named(tmp_path):
    with pytest.raises(FormatError, match="absent: cannot be read: No such file"):
        load(tmp_path / "absent")


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path):
    path = saved(tmp_path, DUMP)
    os.truncate(path, 4 * 2**30 + 1)
    with pytest.raises(LimitError, match="4 GiB"):
        load(path)
    path.unlink()


def test_a_readable_dump_is_called_that(tmp_path):
    path = tmp_path / "ge_readable_00000003_graph_0_PreRunBegin.txt"
    path.write_text('graph("g"):\n  %x : [#users=1] = Node[type=Data]\n')
    with pytest.raises(FormatError, match="Open the ge_proto dump"):
        load(path)
