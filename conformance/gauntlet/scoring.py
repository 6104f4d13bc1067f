"""Run `graphtools compare` on a case, and set what it says against the truth."""

import json
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from conformance.gauntlet.cache import sample_paths
from conformance.gauntlet.faults import FAULTS, Victim, saved_beside
from conformance.gauntlet.plan import OPENVINO
from conformance.gauntlet.truth import FAULT_SAMPLES, Case

_KEPT = ("verdict", "first_divergence", "culprit_nodes", "suspects", "proof", "experiments")
_OF_HEALTHY = ("agrees", "unjudged", "blamed")
_OF_FAULTS = ("exact", "in its group", "in a wider group", "unnamed", "wrong node", "passed")
FAILURES = ("blamed", "wrong node", "passed", "error")
_LEAST_NAMED = 0.95


def compare(folder: Path, case: Case) -> dict[str, Any]:
    """The exit code, and those parts of the JSON that are scored."""
    samples = sample_paths(folder)[: FAULT_SAMPLES if case.fault else None]
    with side_of(folder, case) as side:
        command = [sys.executable, "-m", "graphtools", "compare", folder / "model.onnx", "--against", side, "--json"]
        start = time.perf_counter()
        done = subprocess.run([*command, *(f"--inputs={each}" for each in samples)], capture_output=True, text=True)
    report = json.loads(done.stdout or "{}")
    result = {"exit": done.returncode, "seconds": round(time.perf_counter() - start, 1), "stderr": done.stderr[-500:]}
    return result | {key: report.get(key) for key in _KEPT}


@contextmanager
def side_of(folder: Path, case: Case) -> Iterator[Path | str]:
    """What `--against` is given. A faulty twin is built for the occasion."""
    twin = folder / f"{case.twin}.onnx"
    if not case.fault or not case.node:
        yield OPENVINO if case.twin == OPENVINO else twin
        return
    victim = Victim(twin)
    FAULTS[case.fault](victim, victim.node(case.node))
    with saved_beside(victim, twin) as faulty:
        yield faulty


def outcome(case: Case, result: dict[str, Any]) -> str:
    named = result["first_divergence"]
    if result["verdict"] is None:
        return "error"
    if not case.fault:
        if named or result["verdict"] == "differs":
            return "blamed"
        return "unjudged" if result["exit"] else "agrees"
    if not result["exit"]:
        return "passed"
    if not named:
        return "unnamed"
    if named in case.exact:
        return "exact"
    if named in case.group:
        return "in its group"
    return "in a wider group" if set(case.exact) & set(result["culprit_nodes"] or ()) else "wrong node"


def table(scored: Sequence[tuple[Case, str]]) -> str:
    """In Markdown: a row for each model, and one for all."""
    columns = ("healthy twins", *_OF_HEALTHY, "faults", *_OF_FAULTS, "error")
    counts: dict[str, Counter[str]] = {}
    for case, found in scored:
        counts.setdefault(case.model, Counter()).update([found, "faults" if case.fault else "healthy twins"])
    counts["All"] = sum(counts.values(), Counter())
    rows = [["Model", *(each.capitalize() for each in columns)], ["---", *["--:"] * len(columns)]]
    rows += [[model, *(str(count[each]) for each in columns)] for model, count in counts.items()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def shortfalls(scored: Sequence[tuple[Case, str]]) -> list[str]:
    """The ways in which the targets are missed."""
    counts, faults = Counter(found for _, found in scored), sum(bool(case.fault) for case, _ in scored)
    missed = [f"{each}: {counts[each]}" for each in FAILURES if counts[each]]
    if (named := counts["exact"] + counts["in its group"]) < _LEAST_NAMED * faults:
        missed.append(f"named: {named} of {faults}, under {_LEAST_NAMED:.0%}")
    return missed if scored else ["no case was run"]
