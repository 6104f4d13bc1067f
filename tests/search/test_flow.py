import random
from itertools import product

import pytest

from graphtools.errors import LimitError
from graphtools.search import flow
from graphtools.search.flow import SINK, SOURCE, Network, minimum_cut
from graphtools.search.waves import source_side


def by_brute_force(network, *prices):
    def cost(side):
        cut = [side[tail] and not side[head] for tail, head in network.priced]
        return [sum(price for price, is_cut in zip(own, cut, strict=True) if is_cut) for own in prices], sum(side)

    sides = ([True, False, *rest] for rest in product((False, True), repeat=network.vertices - 2))
    return min((s for s in sides if all(s[head] or not s[tail] for tail, head in network.uncuttable)), key=cost)


@pytest.mark.parametrize("few_vertices", [0, 500])
@pytest.mark.parametrize(("base", "spread"), [(0, 2), (0, 2**48), (2**30 - 2, 3), (2**47, 3)])
def test_the_cut_is_the_cheapest_to_the_last_bit_and_of_equals_the_smallest(base, spread, few_vertices, monkeypatch):
    monkeypatch.setattr("graphtools.search.flow._FEW_VERTICES", few_vertices)
    chance = random.Random(spread)
    for _ in range(40):
        count = chance.randint(3, 8)
        priced = [(chance.randrange(count), chance.randrange(count)) for _ in range(chance.randint(0, 24))]
        fixed = [(chance.randrange(2, count), chance.randrange(count)) for _ in range(chance.randint(0, 4))]
        prices = [int(chance.random() < 0.1) for _ in priced], [base + chance.randint(0, spread) for _ in priced]
        network = Network(count, priced, fixed)
        assert minimum_cut(network, *prices) == by_brute_force(network, *prices)


def test_thousands_of_huge_parallel_arcs_do_not_overflow():
    network = Network(3, [(SOURCE, 2), *[(2, SINK)] * 5000], [])
    assert minimum_cut(network, [2**52, *[2**70] * 5000]) == [True, False, False]


def test_a_cut_too_large_to_compare_exactly_is_refused():
    with pytest.raises(LimitError, match="8 PiB"):
        minimum_cut(Network(2, [(SOURCE, SINK)], []), [2**53])


def test_waves_find_the_same_cut_of_a_wide_network_as_the_rounds(monkeypatch):
    for seed in range(12):
        chance, width, count = random.Random(seed), 120, 1202
        priced = [(flow.SOURCE, 2 + lane) for lane in range(width)]
        priced += [(own, flow.SINK) for own in range(count - width, count)]
        inner = [(own, min(own + width + chance.randint(0, 5), count - 1)) for own in range(2, count - width)] * 2
        network = flow.Network(count, priced + inner, [(head, tail) for tail, head in inner[::3]])
        prices = [chance.randint(1, chance.choice((3, 2**34)) if seed % 2 else 3) for _ in network.priced]
        sides = []
        monkeypatch.setattr(flow, "source_side", lambda *given, sides=sides: sides.append(source_side(*given)))
        by_rounds = flow.minimum_cut(network, prices)
        monkeypatch.undo()
        assert sides[0] is not None
        assert flow.minimum_cut(network, prices) == by_rounds, seed
