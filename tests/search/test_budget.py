"""Cuts that fit, against every way to cut the running order, with each piece built and counted on its own."""

import json
import random
from itertools import combinations, pairwise

import pytest

from graphtools import SliceError, load, slice_graph
from graphtools.cli.main import main
from graphtools.search import chain_in_parts, chain_within, suggest_by_bytes, tensor_sizes, verify_chain_structure
from graphtools.search.peaks import half_peaks
from graphtools.slicing.order import running_order
from tests.corpus import CORPUS, needs_corpus
from tests.memory.counting import counted_live, layered_graph
from tests.search.graphs import node
from tests.sketch import graph_of


def piece_of(graph, work, start, end):
    """The bytes that arrive, the weights, and the peak of the operators from `start` up to `end`."""

    def read_by(names):
        return {port.node for name in names for port in graph.node(name).inputs}

    def size(name):
        return graph.node(name).outputs[0].nbytes

    inputs = {own.name for own in graph.nodes if own.type == "Data"}
    arriving = (inputs | {*work[:start]}) & read_by([*work[start:], "out"]) if start else inputs
    leaving = (arriving | {*work[start:end]}) & read_by([*work[end:], "out"])
    weights = [own for own in graph.nodes if own.type == "Const" and own.name in read_by(work[start:end])]
    entries = [node(name, "Data", shape=(size(name),)) for name in arriving]
    piece = graph_of(*entries, *weights, *map(graph.node, work[start:end]), node("out", "NetOutput", *leaving))
    peak = max(counted_live(piece, [own.name for own in piece.nodes]))
    return sum(map(size, arriving)) if start else 0, sum(size(own.name) for own in weights), peak


def all_chains(graph):
    work = [own.name for own in graph.nodes if own.type in ("Op", "Reshape")]
    pieces = {pair: piece_of(graph, work, *pair) for pair in combinations(range(len(work) + 1), 2)}
    inner = (places for count in range(len(work)) for places in combinations(range(1, len(work)), count))
    return [[pieces[pair] for pair in pairwise([0, *places, len(work)])] for places in inner]


def test_the_fewest_pieces_and_then_the_cheapest_boundaries():
    counts = set()
    for seed in range(120):
        graph, budget = layered_graph(seed, 8), random.Random(seed).randint(120, 260)
        fitting = [chain for chain in all_chains(graph) if all(weight + peak <= budget for _, weight, peak in chain)]
        if not fitting:
            with pytest.raises(SliceError, match=r"'n\d' \(\w+\) needs"):
                chain_within(graph, budget)
            counts.add(0)
            continue
        chain = chain_within(graph, budget)
        found = list(zip([0, *(joint.cost.bytes for joint in chain.joints)], chain.weights, chain.peaks, strict=True))
        best = min((len(each), sum(sent for sent, _, _ in each)) for each in fitting)
        assert found in fitting, seed
        assert (len(found), sum(sent for sent, _, _ in found)) == best, seed
        assert verify_chain_structure(chain) == []
        counts.add(len(found))
    assert counts >= {0, 1, 2, 3, 4}


def test_a_shared_weight_counts_in_every_part_that_holds_it():
    for seed in range(60):
        graph = layered_graph(seed, 8)
        best = min(max(weight for _, weight, _ in chain) for chain in all_chains(graph) if len(chain) == 3)
        assert best <= max(chain_in_parts(graph, 3).weights) <= 1.05 * best, seed


def test_each_half_has_the_peak_that_it_has_alone():
    for seed in range(100):
        graph = layered_graph(seed, 10)
        cut = slice_graph(graph, f"n{seed % 9}")
        orders = [
            (half, [half.nodes[p].name for [p] in running_order(half).blocks]) for half in (cut.sliced, cut.remaining)
        ]
        assert half_peaks(cut, tensor_sizes(graph)) == [max(counted_live(*each)) for each in orders], seed


def test_nothing_is_promised_of_a_tensor_without_a_size():
    graph = graph_of(node("x", "Data"), node("a", "Where", "x", shape=(-1,)), node("out", "NetOutput", "a"))
    with pytest.raises(SliceError, match="no size for 'a:0'"):
        chain_within(graph, 10**9)


@needs_corpus
def test_the_small_models_that_went_wrong(capsys):
    folder = CORPUS / "faults/sizes"
    assert [cut.estimated_bytes for cut in suggest_by_bytes(load(folder / "shape.onnx"), count=3)] == [20] * 3
    assert max(chain_in_parts(load(folder / "tied.onnx"), 3).weights) <= 18_048
    words = [str(folder / "tied.onnx"), "--max-bytes", "42kB", "--dim", "b=1", "--dim", "t=4", "--json"]
    assert main(["chain", *words]) == 0
    pieces = json.loads(capsys.readouterr().out)["pieces"]
    assert len(pieces) == 2
    assert all(piece["weight_bytes"] + piece["peak_bytes"] <= 42_000 for piece in pieces)
    assert main(["verify", *words]) == 0
