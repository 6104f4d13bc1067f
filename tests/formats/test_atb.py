import json

import pytest

from graphtools import FormatError, LimitError, check_graph, load, load_sample, save, slice_graph, verify_structure
from graphtools.model import scopes
from graphtools.vocabulary import ops
from tests.corpus import CORPUS, needs_corpus

LEAVES = {"atb_layer_test.json": 38, "atb_bloom7b_model_22k.json": 16, "atb_bloom7b_model_full.json": 471}


@pytest.fixture
def opened(tmp_path):
    def open_dump(document):
        (tmp_path / "dump.json").write_text(json.dumps(document))
        return load(tmp_path / "dump.json")

    return open_dump


def numbered(name, reads, writes, **more):
    return {"opName": name, "opType": "Op", "inTensorIds": reads, "outTensorIds": writes, **more}


def layer(*nodes, internals=0, **more):
    counts = {"inTensorNum": 1, "outTensorNum": 1, "internalTensorNum": internals}
    return {"opName": "layer", "opType": "Layer", **counts, "nodes": list(nodes), **more}


def named(name, reads, writes, *nodes):
    return {"opName": name, "opType": "Op", "inTensors": reads.split(), "outTensors": writes.split(), "nodes": nodes}


def model(*nodes):
    return {"modelName": "m", "inTensors": ["x", "k"], "outTensors": ["y"], "nodes": nodes}


def lines(graph):
    return [str(node) for node in graph.nodes if node.type != "Data"]


def errors(graph):
    return [(finding.rule, finding.node) for finding in check_graph(graph) if finding.severity == "error"]


def writers_in_file(level, tensors, last_writer, found):
    """For each leaf, who last wrote each tensor that it reads: straight from the JSON, as one flat program."""
    for node in level["nodes"]:
        reads, writes = (
            [tensors.setdefault(n, object()) for n in node[f"{side}TensorIds"]]
            if f"{side}TensorIds" in node
            else node[f"{side}Tensors"]
            for side in ("in", "out")
        )
        if "nodes" in node:
            writers_in_file(node, dict(enumerate(reads + writes)), last_writer, found)
        else:
            found[node["opName"]] = [last_writer.get(tensor) for tensor in reads]
            last_writer.update((tensor, (node["opName"], port)) for port, tensor in enumerate(writes))
    return found


def writers_in_graph(graph, arguments, found):
    values = {}
    for node in graph.nodes:
        inputs = [values[port.node][port.number] for port in node.inputs]
        if node.type in ("Data", "Const"):
            values[node.name] = [arguments[node.attrs[ops.PARENT_INDEX]] if arguments else None]
        elif node.subgraphs:
            values[node.name] = writers_in_graph(node.subgraphs[0], inputs, found)
        elif node.type != "NetOutput":
            found[node.name] = inputs
            values[node.name] = [(node.name, port) for port in range(len(node.outputs))]
    return inputs


@needs_corpus
@pytest.mark.parametrize("name", LEAVES)
def test_each_leaf_of_a_real_dump_reads_what_the_file_says(name):
    path, found = CORPUS / "ascend" / name, {}
    graph = load(path)
    writers_in_graph(graph, None, found)
    assert found == writers_in_file(json.loads(path.read_text()), {}, {}, {})
    assert (graph.format, len(found), errors(graph)) == ("atb", LEAVES[name], [])


@needs_corpus
@pytest.mark.parametrize("name", LEAVES)
def test_a_real_dump_slices_at_every_operation_of_every_level(name):
    graph = load(CORPUS / "ascend" / name)
    for scope in scopes(graph):
        for node in scope.graph.nodes:
            if node.type not in ("Data", "Const", "NetOutput"):
                cut = slice_graph(graph, node.name, subgraph=scope.label)
                assert verify_structure(cut.graph, cut.sliced, cut.remaining, cut.to_json()) == []


@needs_corpus
def test_the_full_model_through_the_commands(cli, tmp_path):
    path = CORPUS / "ascend" / "atb_bloom7b_model_full.json"
    findings = cli("check", path, "--json").json["findings"]
    assert sum(finding["rule"] == "atb-overwrite" for finding in findings) == 2 * 29
    assert cli("convert", path, tmp_path / "native.json").code == 0
    assert cli("check", tmp_path / "native.json", "--json").json["findings"] == findings
    mapping = cli("slice", path, "--cut", "Bloom7bCommonLayer_16", "--out", tmp_path, "--json").json
    assert [link["tensor"] for link in mapping["links"] if "Layer" in link["tensor"]] == ["Bloom7bCommonLayer_16:0"]
    assert [cli("check", tmp_path / f"{half}.json").code for half in ("sliced", "remaining")] == [0, 0]


def test_the_sample_keeps_the_old_reader_before_the_nested_write():
    graph = load_sample("atb_decoder")
    assert str(graph.node("attention")) == "attention = CachedAttention(embed:0, w_qkv:0, cache:0, ^measure_cache)"
    assert (graph.node("w_qkv").type, graph.node("measure_cache").attrs) == ("Const", {"axis": [1]})


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        (layer(numbered("a", [0], [1])), []),
        (layer(numbered("a", [0, 2], [1]), numbered("b", [1], [2]), internals=1), [("atb-read-before-write", "a")]),
        (layer(numbered("a", [0, -1], [1, 2])), [("atb-id-range", "a")] * 2),
        (layer(numbered("a", [0], [1]), internals=1), [("atb-never-written", None)]),
        (layer(), [("atb-never-written", "NetOutput")]),
        (layer(numbered("a", [0], [1], inTensorNum=2, outTensorNum=1)), [("atb-port-count", "a")]),
        (layer(numbered("a", [0], [1]), None), [("atb-no-operation", "operation_1")]),
        (layer(numbered("a", [0], [1]), opName="my layer"), [("atb-name", None)]),
        (layer(layer(numbered("a", [0], [1]), **numbered("b", [], [1]))), [("atb-port-count", "b")]),
        (layer(layer(numbered("a", [0], [1]), **numbered("b", [0], [1, 0]))), [("atb-port-count", "b")]),
        (layer(layer(numbered("a", [1], [1]), **numbered("b", [0], [1]))), [("atb-read-before-write", "a")]),
        (model(named("a", "x h", "y")), [("atb-read-before-write", "a")]),
    ],
)
def test_a_dump_that_breaks_a_rule_opens_and_is_judged(opened, tmp_path, document, expected):
    graph = opened(document)
    save(graph, tmp_path / "native.json")
    assert errors(graph) == errors(load(tmp_path / "native.json")) == expected
    cut = slice_graph(graph, graph.nodes[0].name)
    assert verify_structure(graph, cut.sliced, cut.remaining, cut.to_json()) == []


def test_plugin_operations_params_and_repeated_names(opened):
    plugin = {"name": "Mine", "inTensorIds": [0], "outTensorIds": [2]}
    graph = opened(layer(plugin, {**plugin, "inTensorIds": [2], "outTensorIds": [1], "param": "k=1"}, internals=1))
    assert lines(graph)[:2] == ["Mine = Mine(in_0:0)", "Mine_1 = Mine(Mine:0)"]
    assert graph.node("Mine_1").attrs == {"param": "k=1"}
    assert "named 'Mine'" in graph.warnings[0]


def test_a_dump_of_one_plain_operation(opened):
    graph = opened({"opName": "a", "opType": "Op", "inTensorNum": 2, "outTensorNum": 1, "param": ""})
    assert lines(graph) == ["a = Op(in_0:0, in_1:0)", "NetOutput = NetOutput(a:0)"]


def test_a_model_may_hold_numbered_layers(opened):
    graph = opened(model({**layer(numbered("a", [0], [1])), "inTensors": ["k"], "outTensors": ["y"]}))
    assert lines(graph.node("layer").subgraphs[0]) == ["a = Op(in_0:0)", "NetOutput = NetOutput(a:0)"]


def test_missing_lists_are_worked_out_with_a_warning(opened):
    nodes = [named("a", "x m_weight_0", "m_output_0 h"), named("b", "h m_output_0", "last")]
    graph = opened({"modelName": "m", "nodes": nodes})
    assert lines(graph)[0::3] == ["m_weight_0 = Const()", "NetOutput = NetOutput(a:0, b:0)"]
    assert "lacks 'inTensors', 'weightTensors', 'outTensors'" in graph.warnings[0]


def test_a_global_name_that_a_nested_graph_does_not_list_still_joins(opened):
    inner = named("mid", "x", "", named("deep", "x", "", named("a", "x k", "y")))
    graph = opened(model(inner))
    assert lines(graph) == ["mid = Op(x:0, k:0)", "NetOutput = NetOutput(mid:0)"]
    assert (errors(graph), len(graph.warnings)) == ([], 4)


def test_a_nested_graph_whose_output_is_its_input(opened):
    inner = named("mid", "x x", "x", named("a", "x", "h"), named("b", "", "x"), named("c", "x h", "x"))
    graph = opened(model(inner, named("d", "x k", "y")))
    body = graph.node("mid").subgraphs[0]
    assert lines(body) == ["a = Op(x:0)", "b = Op(^a)", "c = Op(b:0, a:0)", "NetOutput = NetOutput(c:0)"]
    assert (lines(graph)[1], errors(graph)) == ("d = Op(mid:0, k:0)", [])


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"modelName": "m"}, "has no 'nodes'"),
        ({"modelName": "m", "nodes": {}}, "'nodes' of the top level .* must be a list"),
        (layer(numbered("a", ["0"], [1])), r"'inTensorIds' of nodes\[0\] \('a'\) must be a whole number"),
        (layer(numbered("a", [0], [1]), inTensorNum=-1), "must not be negative"),
        (layer(numbered("a", [0], [1]), inTensorNum=None), "has no 'inTensorNum'"),
        (layer(numbered("a", [0], [1]), named("b", "x", "y")), "names its tensors"),
        (layer({"opType": "Op", "inTensorIDs": [0], "outTensorIds": [1]}), "has no 'inTensorIds', but has"),
        (layer({"opType": "Op", "tags": [], "inTensorIDs": [0], "outTensorIds": [1]}), "but has 'inTensorIDs'"),
        (layer(numbered("a", [0], [1], opType="NetOutput")), "marks a graph's border"),
    ],
)
def test_a_broken_file_is_refused_by_place(opened, document, message):
    with pytest.raises(FormatError, match=f"dump.json: .*{message}"):
        opened(document)


def test_limits(opened):
    def nested(levels):
        entry = numbered("leaf", [0], [1])
        for _ in range(levels):
            entry = layer(entry, inTensorIds=[0], outTensorIds=[1])
        return layer(entry)

    assert len(scopes(opened(nested(64)))) == 65
    with pytest.raises(LimitError, match="64 levels"):
        opened(nested(65))
    with pytest.raises(LimitError, match="2,000,000"):
        opened(layer(inTensorNum=10**12))
