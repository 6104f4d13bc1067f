"""The gauntlet's own judgement, which must not flatter."""

import pytest

from conformance.gauntlet.scoring import outcome, shortfalls
from conformance.gauntlet.truth import Case

HEALTHY = Case("m", "t", 50, is_healthy=True)
FAULTY = Case("m", "t", 3, fault="lost bias", node="conv", exact=["conv"], group=["conv", "relu"])


@pytest.mark.parametrize(
    ("case", "code", "verdict", "named", "nodes", "expected"),
    [
        (HEALTHY, 0, "agrees", None, [], "agrees"),
        (HEALTHY, 1, "unjudged", None, [], "unjudged"),
        (HEALTHY, 1, "differs", None, [], "blamed"),
        (HEALTHY, 2, None, None, None, "error"),
        (FAULTY, 0, "agrees", None, [], "passed"),
        (FAULTY, 1, "differs", None, [], "unnamed"),
        (FAULTY, 1, "differs", "conv", ["conv"], "exact"),
        (FAULTY, 1, "differs", "relu", ["conv", "relu"], "in its group"),
        (FAULTY, 1, "differs", "head", ["conv", "relu", "head"], "in a wider group"),
        (FAULTY, 1, "differs", "head", ["head"], "wrong node"),
    ],
)
def test_each_answer_is_scored_for_what_it_is(case, code, verdict, named, nodes, expected):
    found = outcome(case, {"exit": code, "verdict": verdict, "first_divergence": named, "culprit_nodes": nodes})
    assert found == expected
    assert bool(shortfalls([(case, found)])) == (expected not in ("agrees", "unjudged", "exact", "in its group"))
