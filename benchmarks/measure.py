"""Measure whole processes, and print results against their targets."""

import json
import subprocess
import sys
from typing import NamedTuple

GRAPHTOOLS = (sys.executable, "-m", "graphtools")

# A child starts with its parent's peak memory, so a small process in between does the measuring.
_METER = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(json.dumps([used.ru_utime + used.ru_stime, time.perf_counter() - start, peak / 1e6]))
sys.exit(code)
"""


class Usage(NamedTuple):
    """Seconds of CPU (child processes included) and of wall time, and the largest process's peak in MB."""

    cpu: float
    wall: float
    peak_mb: float


def measure(*command: object, repeats: int = 1, exits: tuple[int, ...] = (0,)) -> Usage:
    """Run a command; of several repeats, each figure's least."""
    runs = []
    for _ in range(repeats):
        done = subprocess.run([sys.executable, "-c", _METER, *map(str, command)], capture_output=True, text=True)
        if done.returncode not in exits:
            raise RuntimeError(f"{command} failed: {done.stderr[-2000:]}")
        runs.append(json.loads(done.stdout))
    return Usage(*map(min, zip(*runs, strict=True)))


def report(what: str, ours: float, peer: float, unit: str, at_most: float | None = None) -> None:
    """One row: our figure, the peer's, their ratio, and whether that meets the target."""
    ratio = ours / peer
    verdict = "" if at_most is None else f"target {at_most:g}: {'met' if ratio <= at_most else 'MISSED'}"
    print(f"{what:<58} {ours:>9.2f} / {peer:>9.2f} {unit:<3} = {ratio:>6.3f}  {verdict}", flush=True)
