"""Round numbers for reading, and divide their range into steps that each get a colour."""

import math

import numpy
from numpy.typing import NDArray

Numbers = NDArray[numpy.float64]

_FEWEST_DIGITS, _MOST_DIGITS = 3, 12
_LARGEST = 1.79e308  # which no rounding takes to infinity
_CROWDED = 0.6
_BYTE_UNITS = ("B", "kB", "MB", "GB", "TB")


def digits_needed(distinct: Numbers) -> int:
    """How many significant digits tell these sorted, finite numbers apart. Cosines differ only after several nines."""
    if len(distinct) < 2:
        return _FEWEST_DIGITS
    quarter = (len(distinct) - 1) // 4
    low, high = float(distinct[quarter]), float(distinct[-2 - quarter if len(distinct) > 2 else -1])
    high = high if high > low else float(distinct[-1])
    closeness = max(abs(low), abs(high)) / (high - low)
    return min(_MOST_DIGITS, _FEWEST_DIGITS + int(math.log10(max(1, closeness))))


def rounded(numbers: Numbers, digits: int) -> Numbers:
    """To so many significant digits. Zero, infinities and NaN stay.

    >>> rounded(numpy.array([1234.5, -0.012345, 0, math.inf]), 3).tolist()
    [1230.0, -0.0123, 0.0, inf]
    """
    result = numbers + 0.0
    is_plain = numpy.isfinite(numbers) & (numbers != 0)
    plain = numbers[is_plain].clip(-_LARGEST, _LARGEST)
    logs = numpy.log10(abs(plain))
    exponents = numpy.floor(logs) - digits + 1
    # Only the distinct results go through decimal text, which makes them exact.
    pairs = exponents + 1j * numpy.copysign(numpy.rint(10 ** (logs - exponents)), plain)
    distinct, places = numpy.unique(pairs, return_inverse=True)
    result[is_plain] = numpy.array([float(f"{z.imag:.0f}e{z.real:.0f}") for z in distinct.tolist()])[places]
    return result


def number_text(number: float, unit: str, digits: int) -> str:
    """
    >>> number_text(1_250_000, "B", 3), number_text(12_500, "µs", 3), number_text(-math.inf, "dB", 3)
    ('1.25 MB', '12,500 µs', '−∞ dB')
    """
    if math.isnan(number):
        return "NaN"
    if unit in ("B", "MAC") and 1000 <= abs(number) < math.inf:
        power = min(int(math.log10(abs(number))) // 3, len(_BYTE_UNITS) - 1)
        number, unit = number / 1000**power, _BYTE_UNITS[power].removesuffix("B") + unit
    text = f"{number:,.0f}" if 10**digits <= abs(number) < 1e9 else f"{number:,.{digits}g}"
    return f"{text.replace('inf', '∞').replace('-', '−')} {unit}".rstrip()


def thresholds(numbers: Numbers, steps: int, digits: int) -> Numbers:
    """Where each step but the first begins, for sorted, finite numbers.

    Steps are even if that spreads the numbers, or else logarithmic. If most would still share a step, the inner steps
    take equal parts of the numbers, and the two outer ones are left to outliers.

    >>> thresholds(numpy.arange(0.0, 41), 4, 3).tolist(), thresholds(10 ** numpy.arange(0.0, 9), 4, 3).tolist()
    ([10.0, 20.0, 30.0], [100.0, 10000.0, 1000000.0])
    """
    distinct = numpy.unique(numbers)
    if len(distinct) <= steps:
        return distinct[1:]
    low, high, median = numbers[0], numbers[-1], numbers[len(numbers) // 2]
    shares = numpy.arange(1, steps) / steps

    def between(start: float, end: float) -> Numbers:
        return numpy.asarray(start * (1 - shares) + end * shares)

    with numpy.errstate(all="ignore"):
        candidates = [between(low, high)]
        if low >= 0:
            candidates.append(numpy.exp(between(*numpy.log([low or distinct[1], high]))))
        inner = numbers[len(numbers) * numpy.arange(1, steps - 2) // (steps - 2)]
        # Halfway, as logarithms go, from the bulk to each end.
        reach = numpy.sqrt(abs(inner[[0, -1]] - median)) * numpy.sqrt(abs(numbers[[0, -1]] - median))
        candidates.append(numpy.append(inner, median + reach * [-1, 1]))
    for candidate in candidates:
        starts = numpy.unique(rounded(candidate, digits - 1))
        starts = starts[(starts > low) & (starts <= high)]
        if numpy.bincount(starts.searchsorted(numbers, "right")).max() <= _CROWDED * len(numbers):
            break
    return starts
