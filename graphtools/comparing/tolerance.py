"""When two values count as the same."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy

from graphtools.errors import GraphToolsError
from graphtools.model import AttrValue, Graph, Node, Tensor, per_graph, topology
from graphtools.model.dtypes import BITS
from graphtools.runtime.values import arrays_in, is_text
from graphtools.vocabulary import ops

_HALF_TYPES = {"float16", "bfloat16"}
_HALF_CODES = (10, 16)  # the same, as a Cast names them
# An attention mask uses a huge negative number for minus infinity. Converters clip it to -10000, -65504 or -inf.
MASK_VALUE, _CLIPPED_MASK_VALUE = -1e9, -5e3
_BESIDE_A_MASK = 500


@dataclass(frozen=True)
class Tolerance:
    """Floats agree within `atol + rtol * size`; all else must be equal. The two dtypes need not be the same.

    The size is the expected value's magnitude, but at least the tensor's median magnitude: rounding errors
    follow the terms of a sum, and do not vanish where the sum happens to be near 0.

    >>> Tolerance(0.01, 0).mismatch(numpy.array([1.0, 2.0]), numpy.array([1.001, 2.5], "float16"))
    'differs by up to 0.5 in 1 of 2 values'
    """

    rtol: float
    atol: float
    scaled: bool = False
    """Whether `atol` is in units of the tensor's mean magnitude, so that small values are held to it too."""

    def __post_init__(self) -> None:
        if not (0 <= self.rtol < math.inf and 0 <= self.atol < math.inf):
            raise GraphToolsError(f"tolerances are numbers from 0 up, not rtol {self.rtol:g} and atol {self.atol:g}.")

    def mismatch(self, expected: Any, actual: Any) -> str | None:
        """How the values differ, or None if they agree. NaN agrees with NaN."""
        wanted, got = _items(expected), _items(actual)
        if wanted is None and got is None:
            return self._mismatch(numpy.asarray(expected), numpy.asarray(actual))
        if wanted is None or got is None or len(wanted) != len(got):
            return "has another number of items"
        return next(filter(None, map(self.mismatch, wanted, got)), None)

    def weights_differ(self, own: AttrValue, theirs: AttrValue) -> bool:
        wanted, got = weight_array(own), weight_array(theirs)
        return own != theirs if wanted is None or got is None else self.mismatch(wanted, got) is not None

    def _mismatch(self, wanted: Any, got: Any) -> str | None:
        if wanted.shape != got.shape:
            return f"has shape {list(got.shape)}, not {list(wanted.shape)}"
        if is_text(wanted) or is_text(got):
            return None if wanted.tolist() == got.tolist() else "holds other strings"
        if wanted.dtype == got.dtype and numpy.array_equal(wanted, got):
            return None
        wide = "complex128" if "c" in (wanted.dtype.kind, got.dtype.kind) else "float64"
        a, b = wanted.astype(wide).ravel(), got.astype(wide).ravel()
        with numpy.errstate(all="ignore"):
            b = with_masks_alike(a, b)
            gaps, is_finite = numpy.abs(a - b), numpy.isfinite(a) & numpy.isfinite(b)
            if (strange := ~is_finite & (a != b) & ~(numpy.isnan(a) & numpy.isnan(b))).any():
                first = strange.argmax()
                return f"holds {b[first]:.3g} instead of {a[first]:.3g}"
            if wanted.dtype.kind in "iub" and got.dtype.kind in "iub":
                beyond = (wanted != got).ravel()
            else:
                sizes = numpy.abs(a)
                plain = sizes[is_finite & ~mask_places(a.real)]
                atol = self.atol * (plain.mean() if self.scaled and plain.any() else 1)
                beyond = is_finite & (gaps > atol + self.rtol * sizes)
                if beyond.any():  # the median is slow to find
                    beyond &= gaps > atol + self.rtol * (numpy.median(plain) if plain.size else 0)
        if not beyond.any():
            return None
        return f"differs by up to {gaps[beyond].max():.3g} in {beyond.sum():,} of {a.size:,} values"


def default_tolerance(model: Graph, twin: Graph | None) -> Tolerance:
    """Tight for a twin, wider for the optimiser, which reorders sums, and widest with 16-bit weights or casts."""
    if has_half_precision(model) or has_half_precision(twin or model):
        return Tolerance(2e-2, 1e-2, scaled=True)
    return Tolerance(1e-4, 1e-5, scaled=True) if twin else Tolerance(1e-3, 1e-4, scaled=True)


@per_graph
def has_half_precision(graph: Graph) -> bool:
    nodes = [graph.nodes[position] for position in topology(graph).of_type([*ops.COPYABLE, ops.DATA, "Cast"])]
    return any(node.attrs.get("to") in _HALF_CODES if node.type == "Cast" else _is_half(node) for node in nodes)


def _is_half(node: Node) -> bool:
    value = node.attrs.get("value")
    return (value.descriptor if isinstance(value, Tensor) else node.output_desc(0)).dtype in _HALF_TYPES


def mask_places(values: Any) -> Any:
    """Where an attention mask stands. BERT's is only -10000, and counts if all other values are far smaller.

    >>> mask_places(numpy.array([3, -1e4])).tolist(), mask_places(numpy.array([3e3, -1e4])).tolist()
    ([False, True], [False, False])
    """
    is_low = values <= _CLIPPED_MASK_VALUE
    if is_low.any() and (is_low.all() or numpy.abs(values[~is_low]).max() > _BESIDE_A_MASK):
        return values <= MASK_VALUE
    return is_low


def with_masks_alike(expected: Any, actual: Any) -> Any:
    """The actual values, but the expected ones where both stand for minus infinity."""
    return numpy.where((expected.real <= MASK_VALUE) & (actual.real <= _CLIPPED_MASK_VALUE), expected, actual)


def weight_array(value: AttrValue) -> Any:
    """A weight's numbers. None for strings and for types of under 8 bits, which are never NaN or Inf."""
    if isinstance(value, Tensor) and BITS.get(value.descriptor.dtype or "", 0) >= 8:
        return value.to_numpy()
    return None


def non_finite(value: Any) -> Literal["NaN", "Inf"] | None:
    floats = (array for array in arrays_in(value) if array.dtype.kind not in "iub" and not is_text(array))
    spoilt = [array for array in floats if not numpy.isfinite(array).all()]
    if not spoilt:
        return None
    return "NaN" if any(numpy.isnan(array).any() for array in spoilt) else "Inf"


def _items(value: Any) -> list[Any] | None:
    """What a sequence, a map or an empty optional holds; None for a tensor."""
    if isinstance(value, dict):
        return [list(value), list(value.values())]
    return [] if value is None else value if isinstance(value, list) else None
