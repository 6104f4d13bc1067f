"""The inferred shapes of real models must hold in real runs at several sizes. Exits with 1 if one does not.

python -m benchmarks.shapes [MODEL ...]
"""

import sys
import time

from benchmarks.models import MODELS, model_path
from graphtools import load
from graphtools.runtime import input_sizes, make_feeds
from tests.real_shapes import false_claims, inferred, real_shapes

_BATCHES_AND_LENGTHS = ((1, 1), (1, 3), (1, 12), (1, 33), (2, 7), (3, 12))


def main() -> int:
    failures = 0
    for name in sys.argv[1:] or MODELS:
        graph, start = load(model_path(name)), time.process_time()
        claims = inferred(graph)
        seconds = time.process_time() - start
        sizes = {tuple(input_sizes(graph, *pair).items()) for pair in _BATCHES_AND_LENGTHS}
        run, wrong, runs = real_shapes(model_path(name)), [], 0
        for dims in map(dict, sorted(sizes)):
            if seen := run(make_feeds(graph, sizes=dims)):
                wrong, runs = wrong + false_claims(claims, seen, dims), runs + 1
        ranks = [each.shape for each in claims.values() if each.shape is not None]
        print(*wrong[:10], sep="\n", end="\n" * bool(wrong))
        print(
            f"{name:<18} {len(claims):,} tensors, {len(ranks):,} ranks, {sum(-1 not in s for s in ranks):,} full shapes"
            f" in {seconds:.2f} s; {len(wrong)} false in {runs} runs",
            flush=True,
        )
        failures += len(wrong) + (runs < 2)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
