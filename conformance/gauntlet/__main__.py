"""Run `graphtools compare` on healthy twins and planted faults, and print how it did.

Each case's result is kept, so a run that was stopped goes on where it was. Exit 1 if a target is missed.
"""

import argparse
import json
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from conformance.gauntlet import plan, scoring
from conformance.gauntlet.cache import CACHE
from conformance.gauntlet.small import write_small_models
from conformance.gauntlet.truth import Case, cases_of
from conformance.gauntlet.twins import make_twin

_FAULTS_PER_TWIN, _FAULTS_PER_SMALL_TWIN = 3, 2


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m conformance.gauntlet", description=__doc__)
    parser.add_argument("only", nargs="*", metavar="TEXT", help="the cases with one of these in MODEL/TWIN/FAULT")
    part = parser.add_mutually_exclusive_group()
    part.add_argument("--small", action="store_true", help="the seeded part, made afresh without PyTorch")
    part.add_argument("--held-out", action="store_true", help="the architectures that are kept aside")
    parser.add_argument("--kind", choices=("healthy", "faults"), help="only these cases")
    parser.add_argument("--again", choices=("all", "missed"), help="run these cases even if their result is kept")
    parser.add_argument("--list", action="store_true", help="print the cases and their truth, and run no compare")
    parser.add_argument("--keep", action="store_true", help="leave each faulty twin beside its model, to look into")
    return parser.parse_args()


def _cases(cache: Path, twins: Mapping[str, Sequence[str]], arguments: argparse.Namespace) -> Iterator[Case]:
    for model, names in twins.items():
        for twin in names:
            if not (cache / model / ("model.onnx" if twin == plan.OPENVINO else f"{twin}.onnx")).exists():
                print(f"{model}/{twin}: left out, as it was not made", file=sys.stderr)
                continue
            for case in cases_of(cache / model, twin, _FAULTS_PER_SMALL_TWIN if arguments.small else _FAULTS_PER_TWIN):
                is_named = any(text in case.label for text in arguments.only or [""])
                if is_named and arguments.kind in (None, "faults" if case.fault else "healthy"):
                    yield case


def _scored(folder: Path, case: Case, again: str | None) -> str:
    kept = folder / "results" / f"{case.twin} {case.fault or 'as made'}.json"
    result = json.loads(kept.read_text()) if kept.exists() and again != "all" else None
    if not result or (again and scoring.outcome(case, result) not in ("agrees", "exact", "in its group")):
        result = scoring.compare(folder, case)
        kept.parent.mkdir(exist_ok=True)
        kept.write_text(json.dumps(result, indent=1))
    found = scoring.outcome(case, result)
    said = result["stderr"].strip() if found == "error" else result["first_divergence"]
    print(f"{found:16} {_described(case)}, {result['seconds']} s" + (f"; said {said}" if said else ""), flush=True)
    return found


def _described(case: Case) -> str:
    return f"{case.label}{f' in {case.node}' if case.node else ''}, {case.sqnr_db:.1f} dB"


def _run(cache: Path, twins: Mapping[str, Sequence[str]], arguments: argparse.Namespace) -> int:
    scored = []
    for case in _cases(cache, twins, arguments):
        if arguments.keep and case.fault:
            with scoring.side_of(cache / case.model, case) as faulty:
                print(shutil.copy(faulty, cache / case.model / f"{case.twin}-{case.fault.replace(' ', '-')}.onnx"))
        if not case.is_healthy and not case.fault:
            print(f"{'not healthy':16} {_described(case)}", flush=True)
        elif arguments.list:
            print(f"{'harmful' if case.fault else 'healthy':16} {_described(case)}", flush=True)
        else:
            scored.append((case, _scored(cache / case.model, case, arguments.again)))
    if arguments.list:
        return 0
    missed = scoring.shortfalls(scored)
    print(f"\n{scoring.table(scored)}\n\n{'Missed: ' + '; '.join(missed) if missed else 'Every target is met'}.")
    return int(bool(missed))


def main() -> int:
    arguments = _arguments()
    if not arguments.small:
        return _run(CACHE, plan.HELD_OUT if arguments.held_out else plan.PLAN, arguments)
    with tempfile.TemporaryDirectory() as folder:
        write_small_models(Path(folder))
        for model, twins in plan.SMALL.items():
            for twin in twins:
                make_twin(Path(folder, model), twin)
        return _run(Path(folder), plan.SMALL, arguments)


if __name__ == "__main__":
    sys.exit(main())
