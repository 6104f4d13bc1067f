"""Bring a recorded tensor into the model's shape, and say whether it agrees."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy

from graphtools.comparing.figures import Gap
from graphtools.comparing.recorded.pairing import Pair, Unpaired
from graphtools.comparing.tolerance import CLIPPED_MASK_VALUE, MASK_VALUE, Tolerance, is_float, with_masks_alike
from graphtools.errors import FormatError
from graphtools.formats.data.device_layouts import restored
from graphtools.model import Descriptor
from graphtools.runtime.ranges import FLOAT16_MAX

LEAST_COSINE, MOST_RELATIVE = 0.99, 0.05
"""msprobe's rule."""


class Verdict(NamedTuple):
    """One recording beside the model's tensor, of that `shape`. `fault` counts only at an output."""

    pair: Pair
    shape: tuple[int, ...]
    gap: Gap
    fault: str | None
    is_saturated: bool = False

    @property
    def is_as_given(self) -> bool:
        return not self.gap.relative


def recorded_value(pair: Pair, shape: tuple[int, ...] | None) -> Any:
    """The tensor out of its device layout, in the model's `shape` where that is known. Raises `Unpaired`."""
    described = pair.described or Descriptor()
    origin_shape, origin_layout = described.attrs.get("origin_shape"), described.attrs.get("origin_format")
    is_fixed = isinstance(origin_shape, list) and origin_shape and min(origin_shape) >= 0
    try:
        stored = pair.recording.read()
        # An .npy file may have been taken out of the device's layout already.
        is_as_compiled = described.shape is not None and len(described.shape) == stored.array.ndim
        is_plain = stored.array.shape == shape and described.shape != shape
        layout = stored.layout or (described.layout if is_as_compiled and not is_plain else None)
        array = restored(
            stored.array,
            layout,
            stored.origin_shape or (tuple(origin_shape) if isinstance(origin_shape, list) and is_fixed else shape),
            (origin_layout if isinstance(origin_layout, str) else None) or stored.origin_layout,
        )
    except (FormatError, OSError) as error:
        raise Unpaired(str(error)) from error
    if shape is None or array.shape == shape:
        return array
    own, wanted = ([size for size in sizes if size != 1] for sizes in (array.shape, shape))
    # A compiled graph has lost its Reshapes. The same sizes in another order are a transposition, though.
    is_reshaped = (layout or len(own) == 1) and sorted(own) != sorted(wanted)
    if own == wanted or (is_reshaped and array.size == numpy.prod(shape)):
        return array.reshape(shape)
    if array.ndim == len(shape) and array.size != numpy.prod(shape) and (layout or not pair.node):
        return array  # no layout explains that, so it is the device's own doing
    hint = " The compiled graph would tell its layout." if pair.node and not layout and not pair.described else ""
    raise Unpaired(f"it has shape {list(array.shape)}, and the model's tensor {list(shape)}.{hint}")


def judged(pair: Pair, expected: Any, rule: Callable[[Any, Any], str | None]) -> Verdict:
    """Raises `Unpaired`."""
    if not isinstance(expected, numpy.ndarray):
        raise Unpaired("the model's value is a sequence or a map, not a tensor.")
    actual = recorded_value(pair, expected.shape)
    if actual.dtype.kind in "iu" and is_float(expected) and not numpy.array_equal(expected, actual):
        raise Unpaired(f"it holds {actual.dtype}, perhaps quantised, and the model's tensor {expected.dtype}.")
    gap = Gap.between(expected, actual)
    if not gap.misfit and is_float(expected) and (count := _saturated(expected, actual)):
        fault = f"is saturated: {count:,} of its values are stuck at float16's limit of 65504"
        return Verdict(pair, expected.shape, gap, fault, True)
    return Verdict(pair, expected.shape, gap, rule(expected, actual))


def forgiving_gap(expected: Any, actual: Any) -> Gap:
    """For a verdict: without the places at which both hold an attention mask."""
    if not (is_float(expected) and is_float(actual) and expected.shape == actual.shape):
        return Gap.between(expected, actual)
    kept = (expected > CLIPPED_MASK_VALUE) | (actual > CLIPPED_MASK_VALUE)
    is_mask = kept.any() and numpy.abs(expected[kept]).max() < -CLIPPED_MASK_VALUE / 10
    return (
        Gap.between(expected[kept], actual[kept])
        if is_mask
        else Gap.between(expected, with_masks_alike(expected, actual))
    )


def fault_in(tolerance: Tolerance | None, sqnr: float | None, expected: Any, actual: Any) -> str | None:
    """What is wrong with a result: by the user's tolerance or target, or else by msprobe's rule."""
    gap = forgiving_gap(expected, actual)
    if gap.misfit or not gap.relative:
        return gap.misfit
    if sqnr is not None and gap.relative > 10 ** (-sqnr / 20):
        return str(gap)
    if tolerance:
        wanted, got = (each if is_float(each) else each.astype("float64") for each in (expected, actual))
        return tolerance.mismatch(wanted, with_masks_alike(wanted, got))
    is_near = gap.relative < MOST_RELATIVE and (gap.cosine or 1) > LEAST_COSINE
    is_quantised = expected.dtype.name in ("int8", "uint8") and gap.largest <= 1
    return None if sqnr is not None or is_quantised or (is_near and is_float(expected)) else str(gap)


def _saturated(expected: Any, actual: Any) -> int:
    """Some chips overflow to the largest float16, not to Inf. For a mask's minus infinity that does no harm."""
    wanted = expected[numpy.abs(actual) == FLOAT16_MAX].real
    return int(((numpy.abs(numpy.abs(wanted) / FLOAT16_MAX - 1) > 1e-3) & (wanted > MASK_VALUE)).sum())
