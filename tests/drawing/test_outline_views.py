import random
from dataclasses import replace

import pytest

from graphtools import load, slice_graph
from graphtools.drawing import View, lay_out, make_diagram
from graphtools.drawing.gathering import Form
from graphtools.inspection.blocks import outline_data
from graphtools.model import Descriptor, reads
from graphtools.navigation import scopes_around
from graphtools.outline import likeness, outline
from graphtools.outline.opening import first_screen
from graphtools.outline.screen import SCREEN_HEIGHT, is_large
from tests.corpus import CORPUS, needs_corpus
from tests.onnx_models import saved
from tests.outline.models import transformer
from tests.outline.test_outline import tangle
from tests.sketch import graph_of, op


def read(folder, **options):
    return load(saved(transformer(**options), folder))


def opening(graph):
    """The titles of the first screen's boxes from top to bottom. It must fit, and give every node a box."""
    diagram = make_diagram(graph, View(first_screen(graph), folds_plumbing=True), labelled=False)
    layout = lay_out(diagram)
    assert max(layout.width, layout.height) <= SCREEN_HEIGHT + 10  # the outline only estimates the layout
    boxed = [n for n in range(len(diagram.items)) if n not in layout.hosts]
    return [diagram.items[n].title for n in sorted(boxed, key=lambda n: layout.boxes[n][1::-1])]


def convolutions(name, source, width, count=2):
    nodes = []
    for number in range(count):
        weight = op(f"{name}w{number}", "Const", outputs=(Descriptor(dtype="float32", shape=(width, width)),))
        nodes += [weight, op(f"{name}c{number}", "Conv", source, weight.name)]
        nodes.append(op(source := f"{name}r{number}", "Relu", nodes[-1].name))
    return nodes


@pytest.mark.parametrize("naming", ["paths", "metadata", "none"])
@pytest.mark.parametrize("layers", [6, 32, 150])
def test_a_first_screen_fits_and_shows_the_first_layers_and_the_last(tmp_path, naming, layers):
    shown = [title for title in opening(read(tmp_path, layers=layers, naming=naming)) if title.startswith("layer.")]
    assert shown[:4] == [f"layer.{n}" for n in range(4)]
    assert shown[-1] == f"layer.{layers - 1}"
    assert shown[-2] == ("layer.4" if layers == 6 else f"layer.{len(shown) - 2} … layer.{layers - 2}")


def test_a_series_that_starts_at_the_input_keeps_its_first_blocks_too():
    nodes = [op("x", "Data")]
    for number in range(60):
        nodes += convolutions(f"layer.{number}/", nodes[-1].name, 8)
    assert opening(graph_of(*nodes, op("out", "NetOutput", nodes[-1].name)))[1:5] == [f"layer.{n}" for n in range(4)]


def test_a_group_says_that_it_hides_the_odd_layer_and_tables_look_through_it(tmp_path):
    graph = read(tmp_path, layers=32, odd=20)
    group = outline(graph).blocks["/encoder/layer.20"].parent
    assert likeness(graph)[group].difference == "layer.20 has 1 more Sigmoid, 1 fewer Relu than layer.0"
    assert len(next(each for each in outline_data(graph) if each["path"] == "/encoder")["children"]) == 32
    assert group.path not in scopes_around(graph, group.positions()[0])


def test_nameless_blocks_with_weights_of_one_size_are_a_stage():
    nodes = [op("x", "Data"), op("stem", "Abs", "x")]
    for stage, count in enumerate([4, 5, 7, 4]):
        for unit in range(count):
            source, name = nodes[-1].name, f"s{stage}u{unit}"
            nodes += convolutions(name, source, 8 << stage, 2 if unit else 3 + stage)
            nodes.append(op(name, "Add", nodes[-1].name, source))
    graph = graph_of(*nodes, op("out", "NetOutput", nodes[-1].name))
    assert opening(graph) == ["Data", "Abs", "4 blocks", "5 blocks", "7 blocks", "4 blocks", "NetOutput"]


def test_nodes_between_the_blocks_of_a_u_net_go_with_them():
    nodes = [op("x", "Data")]
    for level in range(5):
        nodes += convolutions(f"down.{level}/", nodes[-1].name, 8)
        nodes.append(op(f"pool{level}/p", "MaxPool", nodes[-1].name))
    for level in range(5):
        nodes += convolutions(f"up.{level}/", nodes[-1].name, 8)
        nodes.append(op(f"join{level}/j", "Concat", nodes[-1].name, f"down.{4 - level}/r1"))
    titles = opening(graph_of(*nodes, op("out", "NetOutput", nodes[-1].name)))
    assert titles[1:10] == [*(f"down.{n} + MaxPool" for n in range(5)), *(f"up.{n} + Concat" for n in range(4))]


def test_blocks_that_only_set_up_variables_are_one_box_for_each_kind():
    nodes = []
    for name in random.Random(0).sample([f"{kind}_{n}" for kind in ("conv2d", "dense") for n in range(12)], 24):
        nodes += [op(f"{name}/v", "Variable"), op(f"{name}/draw", "RandomUniform"), op(f"wait {name}", "Recv")]
        nodes.append(op(f"{name}/set", "Assign", f"{name}/v", f"{name}/draw", after=(f"wait {name}",)))
        nodes.append(op(f"tell {name}", "Send", after=(f"{name}/draw",)))
    done = op("done", "NoOp", after=tuple(node.name for node in nodes if node.type == "Assign"))
    assert sorted(opening(graph_of(*nodes, done))) == ["NoOp", "conv2d × 12", "dense × 12"]


@needs_corpus
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("atc_tf_resnet50_quantized.json", "block1|block2|block3|block4"),
        ("oam_ge_proto_00000062_Build.txt", "3 blocks|4 blocks|6 blocks|3 blocks"),
        ("atb_bloom7b_model_full.json", " … layer.28|layer.29"),
    ],
)
def test_a_real_dump_shows_its_stages_on_one_screen(name, expected):
    assert expected in "|".join(opening(load(CORPUS / "ascend" / name)))


def test_plumbing_is_a_row_with_its_value_and_rounding_a_mark(tmp_path):
    graph = read(tmp_path, layers=1, quantised=True)
    diagram = make_diagram(graph, View(folds_plumbing=True))
    items, hosts = diagram.items, lay_out(diagram).hosts
    assert not {"Shape", "Slice", "Concat", "QuantizeLinear", "DequantizeLinear"} & {item.title for item in items}
    (row,) = (number for number, item in enumerate(items) if item.title == "shape")
    assert items[hosts[row]].title == "Reshape"
    assert [wire.label for wire in diagram.wires if wire.source == row] == ["[tokens, 8]"]
    assert [(items[n].title, items[hosts[n]].title) for n in diagram.marks] == [("Q·DQ int8", "MatMul")] * 7


@pytest.mark.parametrize("seed", range(25))
def test_no_view_loses_a_node_or_an_edge_between_items(seed):
    graph, draw = tangle(seed), random.Random(seed)
    opened = frozenset(path for path in outline(graph).blocks if draw.random() < 0.7)
    diagram = make_diagram(graph, View(opened if seed % 3 else None, folds_plumbing=True))
    assert sorted(diagram.item_of) == list(range(len(graph.nodes)))
    drawn = {(wire.producer, wire.port, wire.target) for wire in diagram.wires}
    for position, node in enumerate(graph.nodes):
        for port in reads(node):
            producer, target = graph.positions.get(port.node), diagram.item_of[position]
            assert producer is None or diagram.item_of[producer] == target or (producer, port.number, target) in drawn
    if len(graph.nodes) < 100:
        assert all(box.width for box in lay_out(diagram).boxes)


def test_a_frame_holds_its_own_boxes_and_no_others(tmp_path):
    graph = read(tmp_path)
    opened = frozenset({"/encoder", "/encoder/layer.1", "/encoder/layer.1/attention", "/encoder/layer.2"})
    diagram = make_diagram(graph, View(opened, folds_plumbing=True))
    layout = lay_out(diagram)
    assert {block.path for block, _ in layout.frames} == opened
    for block, frame in layout.frames:
        for item, box in zip(diagram.items, layout.boxes, strict=True):
            is_inside = frame.x < box.x + box.width / 2 < frame.x + frame.width and 0 < box.y - frame.y < frame.height
            assert item.form == Form.ROW or is_inside == bool(item.frame and block in item.frame.lineage)


def test_a_half_keeps_the_numbers_of_the_whole(tmp_path):
    graph = read(tmp_path, naming="none")
    diagram = make_diagram(slice_graph(graph, "layer.1").remaining, View(frozenset(), part_of=graph))
    assert [item.title for item in diagram.items if item.block] == ["layer.2", "layer.3"]


def test_a_half_folds_what_is_plumbing_in_the_whole_and_its_new_inputs_share_a_row():
    nodes = [op("x", "Data"), op("size", "Shape", "x"), *(op(f"a{n}", "Abs", "x") for n in range(4))]
    nodes += [op("sum", "Sum", "a0", "a1", "a2", "a3"), op("flat", "Reshape", "sum", "size")]
    graph = graph_of(*nodes, op("out", "NetOutput", "flat"))
    cut = slice_graph(graph, ["a0", "a1", "a2", "a3", "size"])
    view = View(frozenset(), folds_plumbing=True, part_of=graph)
    assert make_diagram(cut.sliced, view).items[1].form == Form.ROW
    items = make_diagram(
        cut.remaining, replace(view, unfolded=frozenset({0}), in_rows=(frozenset({1, 2, 3, 4}),))
    ).items
    assert [item.title for item in items] == ["Data", "Data_1 +3", "Sum", "Reshape", "NetOutput"]


def test_the_many_inputs_of_one_node_are_one_row():
    inputs = [op(f"past{number}", "Data") for number in range(50)]
    graph = graph_of(*inputs, op("choice", "Concat", *(each.name for each in inputs)), op("out", "NetOutput", "choice"))
    diagram = make_diagram(graph, View(first_screen(graph), folds_plumbing=True))
    assert [item.title for item in diagram.items] == ["past0 +49", "Concat", "NetOutput"]


def test_the_many_weights_of_one_node_are_one_row():
    weights = [op(f"w{number}", "Const") for number in range(80)]
    graph = graph_of(*weights, op("choice", "If", *(each.name for each in weights)), op("out", "NetOutput", "choice"))
    assert is_large(graph)
    diagram = make_diagram(graph, View(first_screen(graph), folds_plumbing=True))
    assert [item.title for item in diagram.items] == ["w0 +79", "If", "NetOutput"]
    assert {wire.label for wire in diagram.wires if wire.source == 0} == {""}
