import random
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphtools import Graph, Node, Port, load, load_sample
from graphtools.drawing import View, lay_out, make_diagram, workers
from graphtools.drawing.diagram import HIDDEN
from graphtools.drawing.layout import Plan
from tests.corpus import CORPUS, needs_corpus


def random_dag(seed, count):
    chance, nodes = random.Random(seed), []
    for number in range(count):
        if not number or chance.random() < 0.15:
            nodes.append(Node(f"n{number}", "Const"))
            continue
        reach = chance.choice([2, 2, 2, 10, count])
        inputs = (Port(f"n{chance.randrange(max(0, number - reach), number)}") for _ in range(chance.randint(1, 3)))
        nodes.append(Node(f"n{number}", "Op" * chance.randint(1, 8), tuple(inputs)))
    return Graph("random", tuple(chance.sample(nodes, count)))


def assert_sound(layout):
    """No two boxes overlap, and each route runs down from its source to its target."""
    boxes = sorted(layout.boxes, key=lambda box: box.y)
    for number, box in enumerate(boxes):
        assert 0 <= box.x <= layout.width - box.width
        for other in boxes[number + 1 :]:
            if other.y >= box.y + box.height:
                break
            assert other.x >= box.x + box.width or box.x >= other.x + other.width
    for (source, target), route in layout.routes.items():
        start, end = layout.boxes[source], layout.boxes[target]
        assert len(route) % 6 == 2
        assert start.x - 2 <= route[0] <= start.x + start.width + 2
        assert end.x - 2 <= route[-2] <= end.x + end.width + 2
        assert end.y - 2 <= route[-1] <= end.y + end.height + 100
        assert start.y < end.y


@settings(max_examples=8)
@given(st.integers(0, 1000), st.sampled_from([1, 30, 700]))
def test_random_graphs_are_laid_out_soundly(seed, count):
    diagram = make_diagram(random_dag(seed, count))
    layout = lay_out(diagram)
    assert len(layout.boxes) == count
    assert_sound(layout)


def test_a_long_chain_is_joined_across_its_chunks():
    nodes = tuple(Node(f"n{n}", "Relu", (Port(f"n{n - 1}"),) if n else ()) for n in range(4000))
    layout = lay_out(make_diagram(Graph("chain", nodes)))
    assert set(layout.routes) == set(pairwise(range(4000)))
    assert_sound(layout)


def test_when_dot_runs_out_of_time_the_graph_is_still_drawn(monkeypatch):
    monkeypatch.setattr(workers, "_SECONDS", 0)
    layout = lay_out(make_diagram(random_dag(1, 600)))
    assert len(layout.routes) > 300
    assert_sound(layout)


def test_cycles_dangling_inputs_and_empty_graphs_are_drawn():
    nodes = (Node("a", "Op", (Port("b"), Port("gone"), Port("a"))), Node("b", "Op", (Port("a"),)))
    diagram = make_diagram(Graph("broken", nodes))
    assert [wire.source for wire in diagram.wires] == [1, HIDDEN, 0, 0]
    assert set(lay_out(diagram).routes) == {(0, 1), (1, 0)}
    assert lay_out(make_diagram(Graph())).boxes == []


def test_weights_fold_into_their_consumer_unless_asked_not_to():
    graph = load_sample("residual_network")
    weight, conv = graph.positions["stem/conv/weight"], graph.positions["stem/conv"]
    assert lay_out(make_diagram(graph)).hosts[weight] == conv
    assert weight not in lay_out(make_diagram(graph, View(unfolded=frozenset({weight})))).hosts


def test_a_partial_view_marks_where_the_graph_goes_on():
    graph = load_sample("residual_network")
    diagram = make_diagram(graph, View(only=frozenset({graph.positions["block1/relu"]})))
    assert [wire[:2] for wire in diagram.wires] == [(HIDDEN, 0), (0, HIDDEN)]


@needs_corpus
def test_a_wide_dump_is_packed_into_rows():
    layout = lay_out(make_diagram(load(CORPUS / "ascend" / "unet_ge_proto_00001_AfterInsertEventNodes.txt")))
    assert layout.width / layout.height == pytest.approx(1.2, abs=0.5)
    assert_sound(layout)


def test_what_is_laid_out_first_keeps_its_shape_when_the_rest_follows():
    chance = random.Random(0)
    sources = [[Port(f"n{n - chance.randint(1, min(n, 20))}") for _ in range(2)] if n else [] for n in range(3500)]
    plan = Plan(make_diagram(Graph("g", tuple(Node(f"n{n}", "Op", tuple(own)) for n, own in enumerate(sources)))))
    near = plan.chunks_around([2000])
    plan.place(near)
    first = plan.layout(near)
    plan.place()
    whole = plan.layout()
    assert_sound(first)
    assert_sound(whole)
    assert not whole.rough
    assert 2000 not in first.rough
    final = set(range(3500)).difference(first.rough)
    assert len(final) < 700
    moves = {(whole.boxes[n].x - first.boxes[n].x, whole.boxes[n].y - first.boxes[n].y) for n in final}
    assert len(moves) == 2  # the top as one block, and the surroundings of the node as another


def test_of_dense_control_edges_few_are_lines_but_every_data_edge_is():
    chance = random.Random(0)
    nodes = [Node("n0", "Data")]
    for n in range(1, 200):
        awaited = tuple(f"n{each}" for each in chance.sample(range(max(0, n - 30), n), min(n, 5)))
        nodes.append(Node(f"n{n}", "Op", (Port(f"n{max(0, n - chance.randint(1, 3))}"),), awaited))
    diagram = make_diagram(Graph("g", tuple(nodes)))
    layout = lay_out(diagram)
    assert len(layout.routes) < 350 < len(diagram.wires) / 3
    assert {wire[:2] for wire in diagram.wires if wire.port == 0} <= set(layout.routes)
    assert_sound(layout)
