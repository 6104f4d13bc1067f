import random

import pytest

from graphtools import (
    Descriptor,
    GraphToolsError,
    LimitError,
    Node,
    Port,
    SliceError,
    load,
    load_sample,
    save,
    slice_graph,
)
from graphtools.search import crossing_profile, suggest_by_bytes, tensor_sizes
from graphtools.search.min_cut import cheapest_set
from graphtools.search.walk import walk
from graphtools.slicing import slice_flagged
from tests.corpus import CORPUS, needs_corpus
from tests.search.graphs import cost_of, legal_sets, line_of, node, sized_graph, sliced_by
from tests.sketch import graph_of


@pytest.mark.parametrize("unknown", [0, 0.3])
def test_the_minimum_cut_equals_brute_force(unknown):
    solved = refused = 0
    for seed in range(600):
        graph, chance = sized_graph(seed, unknown=unknown), random.Random(seed)
        names = [own.name for own in graph.nodes if own.type != "Data"]
        after, before = (chance.sample(names, count) for count in chance.choice([(1, 0), (0, 1), (1, 1), (2, 1)]))
        allowed = [chosen for chosen in legal_sets(graph) if chosen.issuperset(after) and chosen.isdisjoint(before)]
        if not allowed:
            with pytest.raises(SliceError, match="no cut lies"):
                suggest_by_bytes(graph, after, before)
            refused += 1
            continue
        [found] = suggest_by_bytes(graph, after, before)
        best = min(allowed, key=lambda chosen: (cost_of(graph, chosen), len(chosen)))
        assert sliced_by(graph, found.cut) == best, seed
        assert (found.cost, found.sliced_nodes) == (cost_of(graph, best), len(best))
        assert found.bytes == slice_graph(graph, found.cut).crossing_bytes
        solved += 1
    assert solved > 250 and refused > 50


def _has_an_empty_cut(graph):
    """Such a cut is the cheapest of its stretch, and is not listed."""
    line = walk(graph)
    bounds = line.prefix(line.stops[0]), bytes(rank >= line.stops[-1] for rank in line.rank)
    return not slice_flagged(graph, cheapest_set(tensor_sizes(graph), *bounds)).links


def test_listed_cuts_and_the_profile_are_what_slicing_gives():
    for seed in range(150):
        graph = sized_graph(seed, unknown=0.1, size=14)
        found, profile = suggest_by_bytes(graph), crossing_profile(graph)
        assert [cut.cost for cut in found] == sorted(cut.cost for cut in found)
        assert 0 < len({cut.cut for cut in found}) == len(found) <= 5
        for cut in found:
            chosen = sliced_by(graph, cut.cut)
            assert (cost_of(graph, chosen), len(chosen)) == (cut.cost, cut.sliced_nodes)
        for place, cost in enumerate(zip(profile.unknown, profile.bytes, strict=True)):
            chosen = sliced_by(graph, profile.cut(place))
            assert (cost_of(graph, chosen), len(chosen)) == (cost, profile.sliced_nodes[place])
            assert found[0].cost <= cost or _has_an_empty_cut(graph)


def test_the_best_few_are_spread_along_the_graph_and_leave_work_on_both_sides():
    graph = line_of([1, 50, 7, 8, 60, 90, 20, 70, 80, 30, 1])
    assert [(cut.cut, cut.bytes) for cut in suggest_by_bytes(graph, count=3)] == [
        (("n2",), 7),
        (("n6",), 20),
        (("n9",), 30),
    ]


@pytest.mark.parametrize("top", [3, 5, 6, 9])
def test_the_printed_list_starts_near_the_middle_and_json_with_the_cheapest(cli, tmp_path, top):
    lengths = [100 - abs(50 - place) for place in range(101)]
    save(line_of(lengths), tmp_path / "line.json")
    words = "suggest", tmp_path / "line.json", "--by", "bytes", "--top", top
    assert cli(*words).out.splitlines()[0] == "1. The cheapest cut near the middle."
    cuts = cli(*words, "--json").json["cuts"]
    [middle] = [cut for cut in cuts if "near the middle" in cut["reason"]]
    assert 33 <= middle["sliced_nodes"] <= 69
    assert cuts[0]["bytes"] == min(cut["bytes"] for cut in cuts) < middle["bytes"]
    assert len({cut["reason"] for cut in cuts}) == len(cuts)


def test_an_unknown_size_is_avoided_and_flagged():
    graph = graph_of(
        node("x", "Data", shape=(2**41,)),
        node("a", "Op", "x", shape=(2**40,)),
        node("b", "Op", "a", shape=(-1,)),
        node("out", "NetOutput", "b"),
    )
    assert suggest_by_bytes(graph, after="a")[0].cut == ("a",)
    [forced] = suggest_by_bytes(graph, after="b")
    assert (forced.bytes, forced.unknown, forced.unsized) == (0, ("b:0",), 1)
    assert "'b:0'" in forced.reason


def test_symbolic_dimensions_take_the_size_given():
    graph = graph_of(
        node("x", "Data", shape=(999,)),
        node("a", "Op", "x", shape=("t", "t")),
        node("b", "Op", "a", shape=(100,)),
        node("out", "NetOutput", "b"),
    )
    assert suggest_by_bytes(graph, after="a")[0].cut == ("b",)
    [short] = suggest_by_bytes(graph, after="a", sizes=tensor_sizes(graph, {"t": 3}))
    assert (short.cut, short.bytes, short.estimated_bytes, short.unknown) == (("a",), 0, 9, ("a:0",))
    with pytest.raises(GraphToolsError, match=r"no symbolic dimension is named 'q'.*'t'"):
        tensor_sizes(graph, {"q": 3})


def test_a_size_that_only_the_consumer_records_counts():
    reader = Node("b", "Op", (Port("a"),), input_descs=(Descriptor(dtype="int8", shape=(3,)),))
    graph = graph_of(node("x", "Data"), Node("a", "Op", (Port("x"),)), reader, node("out", "NetOutput", "b"))
    assert [(cut.cut, cut.bytes) for cut in suggest_by_bytes(graph, before="b")] == [(("a",), 3)]


def test_without_inputs_or_outputs_neither_half_is_empty():
    graph = graph_of(
        node("first", "PlaceHolder", shape=(9,)),
        node("narrow", "Op", "first", shape=(2,)),
        node("wide", "Op", "narrow", shape=(9,)),
        node("last", "End", "wide"),
    )
    assert suggest_by_bytes(graph, after="first")[0].cut == ("narrow",)
    assert suggest_by_bytes(graph, before="last")[0].cut == ("narrow",)
    for bound in ({"after": "last"}, {"before": "first"}):
        with pytest.raises(SliceError, match="leaves one half empty"):
            suggest_by_bytes(graph, **bound)


@pytest.mark.parametrize(
    ("after", "before", "cause"),
    [
        ("n2", "n1", "'n2' depends on 'n1'"),
        ("n1", "n1", "also to remain"),
        ("out", (), "the graph's output"),
        ((), "x", "graph input"),
        ("n11", (), "Did you mean 'n1'"),
    ],
)
def test_bounds_that_cannot_be_met_are_explained(after, before, cause):
    with pytest.raises(SliceError, match=cause):
        suggest_by_bytes(line_of([1, 2, 3]), after, before)


def test_sizes_too_large_to_compare_exactly_are_refused():
    with pytest.raises(LimitError, match="8 PiB"):
        suggest_by_bytes(line_of([2**60, 2**60 + 1, 2**60]), before="n2")


def test_many_huge_tensors_of_unknown_size_are_still_compared_exactly():
    lanes = range(3000)
    nodes = [node("x", "Data"), node("out", "NetOutput", *(f"b{lane}" for lane in lanes))]
    for lane in lanes:
        nodes += [
            node(f"a{lane}", "Op", "x", shape=(-1, 2**36)),
            node(f"b{lane}", "Op", f"a{lane}", shape=(-1, 2**36 - lane % 2)),
        ]
    [found] = suggest_by_bytes(graph_of(*nodes), after=[f"a{lane}" for lane in lanes])
    assert set(found.cut) == {f"{'ab'[lane % 2]}{lane}" for lane in lanes}


def test_graphs_that_cannot_be_parted():
    assert suggest_by_bytes(graph_of()) == suggest_by_bytes(graph_of(node("alone", "Op"))) == []
    with pytest.raises(SliceError, match="'x' depends on its NetOutput"):
        suggest_by_bytes(graph_of(node("x", "Data", control=["out"]), node("out", "NetOutput", "x")))


def test_a_deep_graph_needs_no_recursion():
    lengths = [2**33 + abs(number - 3210) for number in range(5000)]
    assert suggest_by_bytes(line_of(lengths))[0].cut == ("n3210",)


@needs_corpus
@pytest.mark.parametrize("file", ["oam_ge_proto_00000062_Build.txt", "unet_ge_proto_00001_AfterInsertEventNodes.txt"])
def test_suggestions_for_real_dumps_slice_as_promised(file):
    graph = load(CORPUS / "ascend" / file)
    found = suggest_by_bytes(graph)
    assert found
    for suggestion in found:
        cut = slice_graph(graph, suggestion.cut)
        assert (sum(cut.chosen), cut.crossing_bytes) == (suggestion.sliced_nodes, suggestion.bytes)
        assert cut.remaining
        assert cut.links and graph.node(suggestion.cut[0]).type != "Send"


def test_the_sizes_of_another_graph_are_refused():
    with pytest.raises(GraphToolsError, match="another graph"):
        suggest_by_bytes(load_sample("residual_network"), sizes=tensor_sizes(load_sample("transformer_block")))
