import json
import random
from dataclasses import replace

import pytest

from graphtools import check_graph, extract, load, slice_graph
from graphtools.cli.main import main
from graphtools.inspection.blocks import outline_rows
from graphtools.navigation import name_scopes
from graphtools.outline import contents, likeness, outline, whereabouts
from graphtools.outline.block import MOST_BOXES
from graphtools.outline.plumbing import Role, roles
from graphtools.tables import finding_table
from tests.onnx_models import assert_same_outputs, export, floats, saved
from tests.outline.models import transformer
from tests.sketch import chain, graph_of, op, tf1_loop

LAYERS = {"paths": "/encoder/layer.{}", "metadata": "encoder.layer.{}", "none": "layer.{}"}


def read(folder, **options):
    return load(saved(transformer(**options), folder))


@pytest.mark.parametrize("quantised", [False, True])
@pytest.mark.parametrize("naming", LAYERS)
def test_the_layers_are_found_however_the_model_is_named(tmp_path, naming, quantised):
    graph, named = read(tmp_path, naming=naming, quantised=quantised), read(tmp_path, quantised=quantised)
    for number in range(4):
        block = outline(graph).blocks[LAYERS[naming].format(number)]
        expected = {n for n, node in enumerate(named.nodes) if node.name.startswith(f"/encoder/layer.{number}/")}
        assert {n for n in block.positions() if graph.nodes[n].type != "Const"} == expected
        assert likeness(graph)[block].same_as == (LAYERS[naming].format(0) if number else None)
        assert contents(graph)[block].parameters == 5 * 8 * 8


def test_the_order_of_the_file_does_not_hide_the_layers(tmp_path):
    graph = read(tmp_path, naming="none")
    nodes = random.Random(1).sample(graph.nodes, len(graph.nodes))
    assert "layer × 4" in [row.title for row in outline_rows(replace(graph, nodes=tuple(nodes)))]


def test_nameless_layers_are_whole_though_each_slices_the_mask_and_the_first_differs():
    nodes, last, expected = [op("x", "Data"), op("m", "Data"), op("mask", "Neg", "m"), op("e", "Abs", "x")], "e", []
    for n in range(5):
        attention = [
            op(f"qkv{n}", "Gemm", last),
            op(f"scores{n}", "MatMul", f"qkv{n}"),
            op(f"own{n}", "Slice" if n else "Expand", "mask"),
            op(f"masked{n}", "Add", f"scores{n}", f"own{n}"),
            op(f"soft{n}", "Softmax", f"masked{n}"),
            op(f"sum{n}", "Add", last, f"soft{n}"),
        ]
        mlp = [
            op(f"up{n}", "Gemm", f"sum{n}"),
            op(f"down{n}", "Gemm", f"up{n}"),
            op(last := f"end{n}", "Add", f"sum{n}", f"down{n}"),
        ]
        nodes += attention + mlp
        expected.append({node.name for node in attention + mlp})
    graph = graph_of(*nodes, op("out", "NetOutput", last))
    layers = [block for block in outline(graph).root.children if block.stem == "layer"]
    assert [{graph.nodes[each].name for each in block.positions()} for block in layers] == expected


def test_nodes_that_an_optimiser_named_stay_in_their_layer():
    nodes, stream = [op("x", "Data"), op("/embed/Abs", "Abs", "x")], "/embed/Abs"
    for n in range(3):
        nodes += [
            op(f"/layer.{n}/attention/MatMul", "MatMul", stream),
            op(f"Slice_{n}/Fusion", "Split", f"/layer.{n}/attention/MatMul"),
            op(f"/layer.{n}/attention/Softmax", "Softmax", f"Slice_{n}/Fusion"),
            op(f"Skip_{n}", "SkipNorm", f"/layer.{n}/attention/Softmax", stream),
            op(f"/layer.{n}/mlp/Gemm", "Gemm", f"Skip_{n}"),
            op(stream := f"End_{n}", "SkipNorm", f"/layer.{n}/mlp/Gemm", f"Skip_{n}"),
        ]
    graph = graph_of(*nodes, op("out", "NetOutput", stream))
    places = [whereabouts(graph, graph.positions[name]).scope for name in ("Slice_1/Fusion", "Skip_1")]
    assert places == ["/layer.1/attention", "/layer.1"]


def test_layers_that_are_each_one_call_are_blocks():
    body = graph_of(op("in", "Data"), name="body")
    calls = [op(f"n{n + 1}", "Layer", f"n{n}", subgraphs=(body,) if n else ()) for n in range(32)]
    graph = graph_of(op("n0", "Data"), *calls, op("out", "NetOutput", "n32"))
    assert [block.path for block in outline(graph).root.members] == [f"layer.{n}" for n in range(32)]


def test_the_odd_layer_stands_out_with_how(tmp_path):
    rows = {row.title: row for row in outline_rows(read(tmp_path, odd=2))}
    assert rows["layer × 3"].paths == tuple(f"/encoder/layer.{n}" for n in (0, 1, 3))
    assert rows["layer.2"].difference == "1 more Sigmoid, 1 fewer Relu than layer.0"


def test_a_node_has_its_module_and_its_line_outside_pytorch(tmp_path):
    graph = read(tmp_path, naming="metadata")
    assert whereabouts(graph, graph.positions["node_Softmax_11"]) == ("encoder.layer.0.attention", "/src/net.py:12")
    assert whereabouts(graph, graph.positions["node_Transpose_8"]) == ("encoder.layer.0.attention", None)


@pytest.mark.parametrize("naming", LAYERS)
def test_a_block_is_cut_after_and_extracted(tmp_path, naming):
    path, layer = saved(transformer(naming=naming), tmp_path), LAYERS[naming].format(1)
    graph = load(path)
    assert sorted(graph.node(link.source.node).type for link in slice_graph(graph, layer).links) == ["Add", "Mul"]
    assert_same_outputs(path, export(path, layer, tmp_path), {"x": floats(3, 8), "mask": floats(3)})
    assert [node.type for node in extract(graph, name_scope=layer).graph.nodes].count("MatMul") == 7


def test_info_prints_the_outline_and_each_nodes_place(tmp_path, capsys):
    path = str(saved(transformer(naming="metadata"), tmp_path))
    assert main(["info", path, "--outline", "--json"]) == 0
    encoder = json.loads(capsys.readouterr().out)["outline"][1]
    assert (encoder["path"], encoder["kind"], encoder["same_as"]) == ("encoder", "Encoder", None)
    assert [each["weight_bytes"] for each in encoder["children"]] == [5 * 8 * 8 * 4 + 3 * 8] * 4
    assert main(["info", path, "--nodes", "--json"]) == 0
    rows = {row["name"]: row for row in json.loads(capsys.readouterr().out)["node_table"]}
    assert (rows["node_Abs_2"]["scope"], rows["node_Abs_2"]["source"]) == ("embed", "/src/net.py:3")
    assert (rows["x"]["scope"], rows["x"]["source"]) == (None, None)
    assert main(["info", path, "--outline"]) == 0
    assert "layer × 4" in capsys.readouterr().out


def test_a_finding_has_its_nodes_module_and_line(tmp_path, capsys):
    model = transformer(naming="metadata")
    model.graph.node[11].input[0] = "gone"
    path = str(saved(model, tmp_path))
    assert main(["check", path, "--json"]) == 1
    found = {each["node"]: (each["scope"], each["source"]) for each in json.loads(capsys.readouterr().out)["findings"]}
    assert found["node_Softmax_11"] == ("encoder.layer.0.attention", "/src/net.py:12")
    main(["check", path])
    assert "(in encoder.layer.0.attention, from /src/net.py:12)" in capsys.readouterr().out
    graph = load(path)
    assert "/src/net.py:12" in finding_table(check_graph(graph), graph)["source"].tolist()
    assert finding_table([], graph).empty


def test_only_what_serves_is_plumbing(tmp_path):
    graph = read(tmp_path, quantised=True)
    found = {role: {n.type for n, own in zip(graph.nodes, roles(graph), strict=True) if own == role} for role in Role}
    assert found[Role.STATIC] == {"Const", "Shape", "Slice", "Concat"}
    assert found[Role.ROUNDING] == {"QuantizeLinear", "DequantizeLinear"}


def tangle(seed):
    """Any edges, cycles too, and names with any paths."""
    draw = random.Random(seed)
    count = draw.choice([5, 60, 400])
    names = [
        "".join(draw.choices(["a/", "b.0/", "b.1/", "/", "part.0/"], k=draw.randrange(3))) + f"n{n}"
        for n in range(count)
    ]
    kinds = ["Data", "Const", "Variable", "Shape", "MatMul", "Relu", "Cast", "QuantizeLinear", "DequantizeLinear"]
    near = [names[max(0, n - 4) : n + draw.choice([0] * 30 + [3])] or ["gone"] for n in range(count)]
    return graph_of(
        *(
            op(n, draw.choice(kinds), *draw.choices(own, k=draw.randrange(3)))
            for n, own in zip(names, near, strict=True)
        )
    )


@pytest.mark.parametrize(
    "graph", [graph_of(), chain(3000), graph_of(op("x", "Data"), *tf1_loop()), *map(tangle, range(40))]
)
def test_each_node_is_in_one_block_and_no_block_is_crowded(graph):
    tree = outline(graph)
    assert sorted(tree.root.positions()) == list(range(len(graph.nodes)))
    assert len(tree.blocks) == len(list(tree.root.walk())) - 1
    for block in tree.root.walk():
        assert len(block.entries) <= MOST_BOXES
        assert contents(graph)[block].nodes == len(block.positions())
        assert block is tree.root or sorted(block.positions()) == name_scopes(graph)[block.path]
