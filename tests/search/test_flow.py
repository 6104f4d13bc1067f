import random
from itertools import product

import pytest

from graphtools.errors import LimitError
from graphtools.search.flow import SINK, SOURCE, Network, minimum_cut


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
