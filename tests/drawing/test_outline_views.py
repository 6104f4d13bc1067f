import random

import pytest

from graphtools import load, slice_graph
from graphtools.drawing import View, lay_out, make_diagram
from graphtools.drawing.gathering import Form
from graphtools.model import reads
from graphtools.outline import outline
from graphtools.outline.opening import first_screen, is_large
from graphtools.outline.tree import MOST_BOXES
from tests.onnx_models import saved
from tests.outline.models import transformer
from tests.outline.test_outline import tangle
from tests.sketch import graph_of, op


def read(folder, **options):
    return load(saved(transformer(**options), folder))


@pytest.mark.parametrize("naming", ["paths", "metadata", "none"])
@pytest.mark.parametrize("layers", [6, 32, 150])
def test_a_first_screen_has_few_boxes_and_shows_each_layer_while_they_fit(tmp_path, naming, layers):
    graph = read(tmp_path, layers=layers, naming=naming)
    diagram = make_diagram(graph, View(first_screen(graph), folds_plumbing=True), labelled=False)
    boxes = [item.title for item in diagram.items if not item.is_foldable]
    assert len(boxes) <= MOST_BOXES + 3
    assert sum(title.startswith("layer." if layers < MOST_BOXES else "group.") for title in boxes) in (layers, 15)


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
