"""Bring a recorded tensor into the model's shape, and say whether it agrees."""

from typing import Any

import numpy

from graphtools.comparing.figures import FLOAT16_MAX, Gap
from graphtools.comparing.recorded.pairing import Pair, Unpaired
from graphtools.comparing.tolerance import MASK_VALUE, Tolerance, with_masks_alike
from graphtools.errors import FormatError
from graphtools.formats.data.device_layouts import restored
from graphtools.model import Descriptor
from graphtools.runtime.values import is_text

LEAST_COSINE, MOST_RELATIVE = 0.99, 0.05
"""msprobe's rule."""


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
    hint = " The compiled graph would tell its layout." if pair.node and not layout and not pair.described else ""
    raise Unpaired(f"it has shape {list(array.shape)}, and the model's tensor {list(shape)}.{hint}")


def judged(pair: Pair, expected: Any, tolerance: Tolerance | None) -> tuple[Gap, str | None]:
    """The figures, and what is wrong if anything is. Without a tolerance, msprobe's rule decides."""
    if not isinstance(expected, numpy.ndarray):
        raise Unpaired("the model's value is a sequence or a map, not a tensor.")
    actual = recorded_value(pair, expected.shape)
    is_exact = expected.dtype.kind in "iub" or is_text(expected) or is_text(actual)
    if actual.dtype.kind in "iu" and not is_exact and not numpy.array_equal(expected, actual):
        raise Unpaired(f"it holds {actual.dtype}, perhaps quantised, and the model's tensor {expected.dtype}.")
    gap = Gap.between(expected, actual)
    if is_exact:
        return gap, str(gap) if gap.relative else None
    if saturated := _saturated(expected, actual):
        return gap, f"is saturated: {saturated:,} of its values are stuck at float16's limit of 65504"
    if tolerance:
        return gap, tolerance.mismatch(expected, with_masks_alike(expected, actual))
    unmasked = Gap.between(*(each[expected > MASK_VALUE] for each in (expected, actual)))
    if unmasked.relative < MOST_RELATIVE and (unmasked.cosine or 1) > LEAST_COSINE:
        return gap, None
    figures = (
        f"has cosine {unmasked.cosine:.4g} and a relative distance of {unmasked.relative:.3g}"
        if unmasked.cosine
        else None
    )
    return gap, figures or str(unmasked)


def _saturated(expected: Any, actual: Any) -> int:
    """Some chips overflow to the largest float16, not to Inf. For a mask's minus infinity that does no harm."""
    wanted = expected[numpy.abs(actual) == FLOAT16_MAX].real
    return int(((numpy.abs(numpy.abs(wanted) / FLOAT16_MAX - 1) > 1e-3) & (wanted > MASK_VALUE)).sum())
