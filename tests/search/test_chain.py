import io
import json
import random
import zipfile
from dataclasses import replace
from itertools import combinations, pairwise

import pytest

from graphtools import FormatError, LimitError, SliceError, load, save, slice_graph
from graphtools.search import (
    chain_at,
    chain_by_shape,
    chain_in_parts,
    crossing_profile,
    save_chain,
    verify_chain_structure,
    zip_chain,
)
from tests.corpus import CORPUS, needs_corpus
from tests.random_graphs import interpret
from tests.search.graphs import line_of, node, sized_graph, sliced_by
from tests.sketch import graph_of


def chains_of(graph, chance):
    names = [own.name for own in graph.nodes]
    yield chain_at(graph, chance.choices(names, k=chance.randint(1, 6)))
    yield chain_by_shape(graph)
    yield chain_in_parts(graph, chance.randint(1, len(crossing_profile(graph).nodes) + 1))


def test_running_the_pieces_in_turn_gives_the_original_outputs():
    longest = 0
    for seed in range(150):
        graph = sized_graph(seed, unknown=0.15, cycles=False, size=16)
        for chain in chains_of(graph, random.Random(seed)):
            values = [11, 22, 33]
            for piece in chain.pieces:
                values = interpret(piece, values)
            assert values == interpret(graph, [11, 22, 33]), seed
            longest = max(longest, len(chain.pieces))
    assert longest >= 8


def test_each_boundary_is_a_cut_of_the_original_graph():
    for seed in range(150):
        graph = sized_graph(seed, unknown=0.15, size=16)
        salts = {own.attrs["salt"]: own.name for own in graph.nodes if "salt" in own.attrs}
        for chain in chains_of(graph, random.Random(seed)):
            assert verify_chain_structure(chain) == [], seed
            so_far = {own.name for own in graph.nodes if own.type == "Data"}
            for piece, joint in zip(chain.pieces, chain.joints, strict=False):
                so_far |= {salts[own.attrs["salt"]] for own in piece.nodes if "salt" in own.attrs}
                assert sliced_by(graph, joint.cut) == so_far, seed
                assert set(joint.sources) == set(slice_graph(graph, joint.cut).boundary.outputs)


@pytest.mark.parametrize("number", range(4))
def test_verifying_finds_a_damaged_piece(number):
    chain = chain_at(line_of([1] * 6), ["n1", "n2", "n4"])
    pieces = list(chain.pieces)
    nodes = tuple(replace(own, type="Other") if own.type == "Op" else own for own in pieces[number].nodes)
    pieces[number] = replace(pieces[number], nodes=nodes)
    assert "is a Other instead of a Op" in verify_chain_structure(replace(chain, pieces=tuple(pieces)))[0]
    assert verify_chain_structure(replace(chain, pieces=chain.pieces[:-1]))
    assert verify_chain_structure(replace(chain, pieces=chain.pieces[::-1]))


def test_cuts_are_put_in_order_and_empty_pieces_left_out():
    chain = chain_at(line_of([1] * 5), ["n3", "n1", "n3", "out"])
    assert [joint.cut for joint in chain.joints] == [("n1",), ("n3",)]
    assert [warning.rule for warning in chain.warnings] == ["empty-piece"]


def layers(weights):
    nodes = [node("l-1", "Data")]
    for number, weight in enumerate(weights):
        nodes += [
            node(f"w{number}", "Const", shape=(weight,)),
            node(f"l{number}", "Mul", f"l{number - 1}", f"w{number}"),
        ]
    return graph_of(*nodes, node("out", "NetOutput", nodes[-1].name))


def test_the_heaviest_part_is_within_a_twentieth_of_what_brute_force_finds():
    for seed in range(150):
        chance = random.Random(seed)
        weights = [chance.choice((0, 1, 5, 20, 2**34)) + chance.randint(1, 3) for _ in range(chance.randint(1, 9))]
        parts = chance.randint(1, len(weights))
        splits = ([0, *inner, len(weights)] for inner in combinations(range(1, len(weights)), parts - 1))
        best = min(max(sum(weights[start:end]) for start, end in pairwise(split)) for split in splits)
        found = chain_in_parts(layers(weights), parts).weights
        assert (len(found), sum(found)) == (parts, sum(weights))
        assert best <= max(found) <= 1.05 * best


def test_one_huge_weight_leaves_the_other_parts_even():
    assert chain_in_parts(layers([1000, *[10] * 6]), 4).weights == [1000, 20, 20, 20]
    assert chain_in_parts(layers([1, 15, 1000, *[100] * 9]), 4).weights == [1016, 300, 300, 300]


def test_without_weights_nodes_are_balanced():
    counts = [sum(own.type == "Op" for own in piece.nodes) for piece in chain_in_parts(line_of([1] * 32), 3).pieces]
    assert max(counts) - min(counts) <= 1


def test_impossible_counts_are_refused():
    for parts in (0, 4):
        with pytest.raises(SliceError, match="1 to 3 parts"):
            chain_in_parts(line_of([1] * 4), parts)
    with pytest.raises(LimitError, match="1,000 pieces"):
        chain_in_parts(line_of([1] * 1100), 1001)


def test_a_shorter_chain_replaces_a_longer_one(tmp_path):
    graph = line_of([1] * 6)
    save_chain(chain_in_parts(graph, 4), tmp_path)
    (tmp_path / "piece_notes.json").write_text("mine")
    chain = chain_in_parts(graph, 2)
    written = save_chain(chain, tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"piece_notes.json", *(path.name for path in written)}
    with zipfile.ZipFile(io.BytesIO(zip_chain(chain))) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == {p.name: p.read_bytes() for p in written}
    assert json.loads(written[-1].read_text()) == chain.to_json()


def test_the_source_is_never_overwritten(tmp_path):
    save(line_of([1] * 4), source := tmp_path / "piece_1.json")
    with pytest.raises(FormatError, match="would be lost"):
        save_chain(chain_in_parts(load(source), 2), tmp_path)
    assert list(tmp_path.iterdir()) == [source]


@needs_corpus
def test_a_real_dump_is_written_as_pieces_that_fit(tmp_path):
    chain = chain_in_parts(load(CORPUS / "ascend" / "unet_ge_proto_00001_AfterInsertEventNodes.txt"), 4)
    assert verify_chain_structure(chain) == []
    pieces = [load(path) for path in save_chain(chain, tmp_path)[:-1]]
    for first, second in pairwise(pieces):
        (outputs,) = (own.inputs for own in first.nodes if own.type == "NetOutput")
        assert [own.attrs["index"] for own in second.nodes if own.type == "Data"] == list(range(len(outputs)))
