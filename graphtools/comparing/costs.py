"""The nodes that cost a sound twin of lower precision the most."""

from typing import NamedTuple

from graphtools.comparing.experiments import Experiments
from graphtools.comparing.inquiry import Inquiry
from graphtools.comparing.setting import Outcome
from graphtools.comparing.sweep import Sweep
from graphtools.model import Port


class Cost(NamedTuple):
    """The SQNR of the worst output with only these nodes from the twin."""

    nodes: tuple[str, ...]
    sqnr_db: float


def likely_costs(sweep: Sweep) -> dict[Port, float]:
    """For each segment that differs, a guess at the noise that it adds to the outputs, likeliest first.

    A local error alone says little: most fade in the next sum. So each is scaled by how much of the error at that
    tensor is left at the narrowest place after it.
    """
    twin, rows = sweep.twin, sweep.rows
    assert twin
    errors = {p: gap.relative**2 if (gap := rows[p].gap) and not rows[p].is_mask else 0.0 for p in twin.anchors}
    passed: dict[Port, float] = {}
    for port in reversed(twin.anchors):
        before = twin.anchors_before(port)
        made = local.relative**2 if (local := rows[port].local) and not rows[port].is_mask else 0.0
        arriving = made + sum(errors[each] for each in before)
        share = passed.setdefault(port, 1.0) * (min(errors[port] / arriving, 1e3) if 0 < arriving < float("inf") else 1)
        for each in before:
            passed[each] = passed.get(each, 0) + (share if errors[each] else 0)
    guesses = {
        port: passed[port] * local.relative**2 if (local := rows[port].local) and not rows[port].is_mask else 0.0
        for port in twin.anchors
        if not rows[port].is_copy
    }
    return dict(sorted(guesses.items(), key=lambda pair: -pair[1]))


def costliest(inquiry: Inquiry, count: int) -> tuple[Cost, ...]:
    """Try the likeliest few alone, on the first sample."""
    sweep, twin = inquiry.sweep, inquiry.sweep.twin
    assert twin and inquiry.setting.twin
    experiments = Experiments(inquiry.setting.on([0]), sweep, inquiry.setting.twin.side)
    likely = [port for port, guess in likely_costs(sweep).items() if guess > 0][: max(count, 0)]
    found = [
        Cost(tuple(node.name for node in twin.working_nodes(port)), db)
        for port in likely
        if (db := _least_db(experiments.taking([port]))) is not None
    ]
    return tuple(sorted({cost.nodes: cost for cost in found}.values(), key=lambda cost: cost.sqnr_db))


def _least_db(outcome: Outcome) -> float | None:
    """Of the worst output that differs. How far apart two labels are means nothing."""
    worst = Outcome(tuple(each for each in outcome.outputs if not each.is_labels)).worst
    return worst.gap.sqnr_db if worst and worst.relative else None
