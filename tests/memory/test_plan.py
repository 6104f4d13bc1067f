"""GE's plan: the figures of real files, and planted clashes against a search over all pairs."""

import json
import random
from dataclasses import replace
from itertools import combinations

import networkx
import pytest

from graphtools import Descriptor, Graph, Node, Port, check_graph, load, save, slice_graph
from graphtools.cli.main import main
from graphtools.memory import memory_use
from graphtools.memory.plan import memory_plan
from tests.corpus import CORPUS, needs_corpus

FIGURES = {
    "oam_ge_proto_00000062_Build.txt": (4_523_008, 3_915_776),
    "unet_ge_proto_00001_AfterInsertEventNodes.txt": (277_531_136, 122_981_376),
    "a3c_pong_model.om": (90_624, 90_112),
    "autoencoder_hh_om.om": (6_014_464, 5_332_480),
    "atc_msit_model.json": (3_048_448, 3_042_304),
    "atc_msit_test.om.json": (11_083_264, 11_077_632),
    "atc_tf_resnet50_quantized.json": (67_503_104, 61_015_552),
    "ncf_ge_onnx_00012_graph_14_Build.pbtxt.tar.gz": (11_893_617_152, 4_930_676_224),
}


def with_node(graph, name, **extras):
    changed = {f"ge.{key}": value for key, value in extras.items()}
    nodes = (replace(own, extras={**own.extras, **changed}) if own.name == name else own for own in graph.nodes)
    return replace(graph, nodes=tuple(nodes))


@needs_corpus
@pytest.mark.parametrize("name", FIGURES)
def test_real_plans_have_their_figures_and_no_clash_until_one_is_planted(name):
    graph, chance = load(CORPUS / "ascend" / name), random.Random(name)
    use = memory_use(graph)
    assert (use.plan.total, use.peak_bytes, use.plan.clashes) == (*FIGURES[name], [])
    assert bool(use.plan.not_checked) == name.endswith(".json")
    single = [each for each in use.buffers if len(each.ports) == 1 and len(graph.node(each.node).outputs) == 1]
    single = [each for each in single if use.node_at(each.first) == each.node]  # a cleaned block must stay put
    together = [(a, b) for a, b in combinations(single, 2) if a.first <= b.last and b.first <= a.last]
    for a, b in chance.sample(together, 7):
        clashes = memory_plan(with_node(graph, b.node, output_i=[a.offset])).clashes
        assert {a.node, b.node} in [{each.a.node, each.b.node} for each in clashes]


@needs_corpus
@pytest.mark.parametrize(
    ("name", "code", "clashes", "is_lower_bound"),
    [
        ("a3c_pong_model.om", 0, "none", False),
        ("atc_msit_model.json", 1, "none in what was checked", True),
        ("kirin_SobelCustom.om", 1, "not checked", False),
    ],
)
def test_only_a_plan_that_was_checked_whole_passes(name, code, clashes, is_lower_bound, capsys):
    assert main(["memory", str(CORPUS / "ascend" / name)]) == code
    totals = dict(line.split(maxsplit=1) for line in capsys.readouterr().out.split("\n\n")[0].splitlines())
    assert (totals["clashes"], totals["peak"].startswith("at least")) == (clashes, is_lower_bound)


@needs_corpus
def test_without_its_events_a_real_plan_clashes():
    graph = load(CORPUS / "ascend/atc_msit_test.om.json")
    nodes = tuple(replace(own, type="NoOp") if own.type == "Send" else own for own in graph.nodes)
    clashes = memory_plan(replace(graph, nodes=nodes)).clashes
    assert clashes
    assert all(each.a.last < each.b.first for each in clashes)


@needs_corpus
def test_the_halves_of_a_compiled_graph_have_no_plan_of_their_own(tmp_path):
    graph = load(CORPUS / "ascend/atc_msit_test.om.json")
    cut = slice_graph(graph, "PartitionedCall_ReduceMax_330_ReduceMax_178")
    for half in (cut.sliced, cut.remaining):
        save(half, tmp_path / "half.txt")
        found = memory_use(load(tmp_path / "half.txt")).to_json()
        assert (found["clashes"], found["planned_bytes"], len(found["not_checked"])) == (None, None, 1)


def planned(*rows):
    """Each row is a name, a type, inputs, an offset or None, a stream, and attributes."""
    nodes = []
    for number, (name, op_type, inputs, offset, stream, attrs) in enumerate(rows):
        outputs = () if offset is None else (Descriptor(dtype="int8", shape=(480,), extras={"ge.size": 512}),)
        extras = {"ge.id": number, "ge.stream_id": stream, "ge.output_i": [offset] * len(outputs), "ge.input_i": [0]}
        nodes.append(Node(name, op_type, tuple(map(Port, inputs)), attrs=attrs, outputs=outputs, extras=extras))
    return Graph("g", tuple(nodes), extras={"ge.position": 0})


def test_clashes_are_those_that_a_search_over_all_pairs_finds():
    seen = set()
    for seed in range(300):
        chance, rows = random.Random(seed), []
        for number in range(9):
            made = [row[0] for row in rows if row[3] is not None]
            inputs, stream = chance.sample(made[-3:], min(len(made), 1)), chance.randrange(3)
            senders = {row[4] for row in rows if row[0] in inputs} | {chance.randrange(3)}
            for other in senders - {stream}:
                event = {"event_id": len(rows)}
                rows += [(f"s{len(rows)}", "Send", [], None, other, event)]
                rows += [(f"r{len(rows)}", "Recv", [], None, stream, event)]
            rows.append((f"n{number}", "Op", inputs, 256 * chance.randint(1, 40), stream, {}))
        order = networkx.DiGraph()
        order.add_nodes_from(row[0] for row in rows)
        order.add_edges_from((a[0], b[0]) for a, b in combinations(rows, 2) if a[4] == b[4] or (a[5] and a[5] == b[5]))
        wanted = {
            (a[0], b[0])
            for a, b in combinations([row for row in rows if row[3] is not None], 2)
            if abs(a[3] - b[3]) < 512
            and not {a[0], *(row[0] for row in rows if a[0] in row[2])} <= networkx.ancestors(order, b[0])
        }
        assert {(each.a.node, each.b.node) for each in memory_plan(planned(*rows)).clashes} == wanted, seed
        seen.add(bool(wanted))
    assert seen == {True, False}


def test_check_and_memory_report_a_clash_and_exit_1(tmp_path, capsys):
    graph = planned(("x", "Data", [], 512, 0, {}), ("a", "Op", "x", 0, 0, {}), ("b", "Op", "a", 512, 0, {}))
    assert [(each.rule, each.severity, each.node) for each in check_graph(graph)] == [("memory-clash", "error", "b")]
    save(graph, path := tmp_path / "g.txt")
    assert main(["memory", str(path), "--json"]) == 1
    assert [(each["a"], each["b"]) for each in json.loads(capsys.readouterr().out)["clashes"]] == [("x:0", "b:0")]


def test_a_concat_that_runs_nothing_holds_its_inputs():
    marks = {"_no_task": True, "_output_reuse_input": True, "_no_padding_continuous_input": True}
    graph = planned(("a", "Op", [], 512, 0, {}), ("b", "Op", [], 992, 0, {}), ("c", "ConcatD", "ab", 512, -1, marks))
    whole = Descriptor(dtype="int8", shape=(960,), extras={"ge.size": 992})
    plan = memory_plan(replace(graph, nodes=(*graph.nodes[:2], replace(graph.nodes[2], outputs=(whole,)))))
    assert ([(each.size, each.first, each.last) for each in plan.blocks], plan.clashes) == ([(1024, 0, 2)], [])


@pytest.mark.parametrize("attrs", [{"_buffer_pool_id": 1}, {"_output_memory_type": [17]}, {"_batch_label": "Batch_1"}])
def test_what_the_rules_do_not_cover_is_not_checked(attrs, tmp_path):
    use = memory_use(planned(("a", "Op", [], 512, 0, {"_batch_label": "Batch_0"}), ("b", "Op", "a", 512, 0, attrs)))
    save(use.graph, path := tmp_path / "g.txt")
    assert main(["memory", str(path)]) == 1
    assert (use.plan.clashes, use.clashes_text) == ([], "none in what was checked")
