"""Tell a fault from the rounding that a twin of lower precision is bound to have.

Its error grows from layer to layer, so no one tolerance fits it. Each node is judged by its local error instead.
"""

import math
from typing import Any

import numpy

from graphtools.comparing.figures import Gap
from graphtools.comparing.quantised import grid_of
from graphtools.comparing.tolerance import Tolerance, mask_places
from graphtools.comparing.twin import Twin
from graphtools.comparing.walk import Seen
from graphtools.model import Port
from graphtools.vocabulary.quantised import QUANTISED

_MOST_NOISE = {16: 0.02, 8: 0.3}
_MOST_NOISE_OF_FEWER_BITS = 0.6
"""The relative error that quantising to so many bits may cause in one node."""
_LEAST_GAIN, _ENOUGH_VALUES = 0.02, 64
_HEAVILY_CLIPPED, _FEW_STEPS = 0.05, 4


class Rounding:
    """With `forgives_clipping`, values past a quantiser's range are no fault: made-up inputs need not lie in it."""

    def __init__(self, twin: Twin, tolerance: Tolerance, forgives_clipping: bool) -> None:
        self._twin, self._tolerance, self._forgives_clipping = twin, tolerance, forgives_clipping
        self.unjudged: list[str] = []
        """The nodes that are far off, but whose values the twin's quantisers cannot hold."""

    def fault(self, seen: Seen) -> tuple[int, str] | None:
        """The sample in which the twin's node goes wrong on the model's values, and how."""
        values = seen.local.values if seen.local else seen.actual or []
        is_quantised = self._twin.bits and seen.local and any(node.type in QUANTISED for node in seen.local.nodes)
        for sample, (expected, actual) in enumerate(zip(seen.expected, values, strict=True)):
            text = self._tolerance.mismatch(expected, actual)
            if text and is_quantised and _is_float(expected):
                text = self._beyond_noise(seen, sample)
            if text:
                return sample, text
        return None

    def _beyond_noise(self, seen: Seen, sample: int) -> str | None:
        assert seen.local
        expected, actual = seen.expected[sample], seen.local.values[sample]
        grid = grid_of(self._twin.graph, self._twin.counterparts[seen.port])
        if self._is_noise(gap := Gap.between(expected, actual), grid[2] if grid else 0):
            return None
        clipped = expected.clip(*grid[:2]) if grid and self._forgives_clipping else None
        is_explained = grid and clipped is not None and self._is_noise(Gap.between(clipped, actual), grid[2])
        if is_explained or any(self._is_spoilt(port, each[sample]) for port, each in seen.local.fed.items()):
            self.unjudged.append(seen.port.node)
            return None
        return f"{gap}, more than quantising explains"

    def _is_noise(self, gap: Gap, step: float) -> bool:
        if math.isinf(gap.relative) and gap.misfit:
            return False
        if gap.noise <= gap.count * (0.6 * step) ** 2:  # a small signal may be all rounding
            return True
        # Noise averages out. An error that mostly scales the values does not, however small it is.
        gain = abs(gap.product / gap.signal - 1) if gap.signal else 0
        is_scaled = gap.count >= _ENOUGH_VALUES and gain > max(_LEAST_GAIN, gap.relative / 2)
        return gap.relative <= _MOST_NOISE.get(self._twin.bits or 8, _MOST_NOISE_OF_FEWER_BITS) and not is_scaled

    def _is_spoilt(self, port: Port, value: Any) -> bool:
        """Whether an input is lost in the quantiser that the node reads it through."""
        graph = self._twin.graph
        if not (grid := grid_of(graph, port, as_read=True) if _is_float(value) else None):
            return False
        low, high, step = grid
        # A mask stretches the range until the values beside it share one step.
        if mask_places(value).any() and numpy.abs(value[~mask_places(value)]).max(initial=0) < _FEW_STEPS * step:
            return True
        if not self._forgives_clipping:
            return False
        value = value if low else value.clip(0, None)  # a range from 0 may be a folded Relu, which clips by design
        return Gap.between(value, value.clip(low, high)).relative > _HEAVILY_CLIPPED


def _is_float(value: Any) -> bool:
    return isinstance(value, numpy.ndarray) and value.dtype.kind not in "iubUSO"
