"""Shapes written as text, and the shape that a view has. The text is matched, never evaluated."""

import math
import operator
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from graphtools.builder.draft import BuildError
from graphtools.limits import MAX_DIMENSION
from graphtools.model import Descriptor, Dim
from graphtools.model.dtypes import BITS

Shape: TypeAlias = tuple[Dim, ...]
Handler: TypeAlias = Callable[[list[int]], Sequence[int]]

_SIZE = re.compile(r"[0-9]{1,18}")
_DTYPE_ALIAS = re.compile(r"(b?f|fp)(16|32|64)|fp8|[iu](8|16|32|64)|half|float|double|int|(acl|dt)_\w+", re.IGNORECASE)
_SOURCE_DIMENSION = re.compile(r"(?:d|s|dim|shape)(?:([0-9]{1,3})|\[\s*([0-9]{1,3})\s*\])", re.IGNORECASE)


def parse_shape(text: str, where_dtype_goes: str = "") -> Shape:
    """Sizes, names and `?`, with or without brackets.

    >>> parse_shape("[batch, ?, 64]")
    ('batch', -1, 64)
    """
    dims: list[Dim] = []
    for word in _dimensions(text):
        if word in ("?", "-1", "None"):
            dims.append(-1)
        elif _SIZE.fullmatch(word):
            dims.append(int(word))
        elif _is_dtype(head := word.partition("[")[0].strip()):
            raise BuildError(f"{head!r} is a dtype, not a dimension.{where_dtype_goes}")
        elif word.isidentifier():
            dims.append(word)
        else:
            raise BuildError(f"{word!r:.60} is not a dimension. Write sizes, names or ?, with commas between them.")
    return tuple(dims)


def _is_dtype(word: str) -> bool:
    return word.lower() in BITS or bool(_DTYPE_ALIAS.fullmatch(word))


def _dimensions(text: str) -> list[str]:
    inner = text.strip().replace("−", "-")
    if inner[:1] + inner[-1:] in ("[]", "()"):
        inner = inner[1:-1].strip()
    return [word.strip() for word in inner.removesuffix(",").split(",")] if inner else []


@dataclass(frozen=True)
class TargetShape:
    """Each dimension is a constant times some dimensions of the source, or None for whatever is left.

    >>> TargetShape.parse("d0*d1, -1, 4").apply((2, 3, 8))
    (6, -1, 4)
    """

    products: tuple[tuple[int, tuple[int | str, ...]] | None, ...]
    """A dimension of the source is given by its axis or its name."""

    @classmethod
    def parse(cls, text: str) -> "TargetShape":
        words = _dimensions(text)
        if not words or words.count("-1") > 1:
            raise BuildError(f"target shape {text!r:.60} needs at least one dimension, and at most one -1.")
        return cls(tuple(None if word == "-1" else _product(word, axis) for axis, word in enumerate(words)))

    def apply(self, source: Shape) -> Shape:
        dims: list[Dim] = []
        for product in self.products:
            constant, axes = product or (-1, ())
            factors = [source[_axis(source, each)] for each in axes]
            sizes = [dim for dim in factors if isinstance(dim, int) and dim >= 0]
            if len(sizes) == len(factors):
                size = Descriptor(shape=(constant, *sizes)).elements if product else -1
                if size is None or size > MAX_DIMENSION:  # views of views could square it without end
                    raise BuildError(f"a dimension is past the limit of {MAX_DIMENSION:,}")
                dims.append(size)
            else:
                dims.append(factors[0] if constant == len(factors) == 1 else -1)
        return tuple(dims)


def _axis(source: Shape, dimension: int | str) -> int:
    if isinstance(dimension, str):
        if dimension not in source:
            raise BuildError(f"the source, [{', '.join(map(str, source))}], has no dimension named {dimension!r:.60}")
        return source.index(dimension)
    if dimension >= len(source):
        raise BuildError(f"it uses d{dimension}, but the source has rank {len(source)}")
    return dimension


def _product(word: str, axis: int) -> tuple[int, tuple[int | str, ...]]:
    if word == "0":
        return 1, (axis,)
    constant, axes = 1, list[int | str]()
    for factor in map(str.strip, re.split(r"[*×]", word)):
        if found := _SOURCE_DIMENSION.fullmatch(factor):
            axes.append(int(found[1] or found[2]))
        elif _SIZE.fullmatch(factor) and 0 < constant * int(factor) < 2**63:
            constant *= int(factor)
        elif factor.isidentifier() and not _is_dtype(factor):
            axes.append(factor)
        else:
            raise BuildError(
                f"{word!r:.60} is not a dimension of a target shape."
                " Write a size, 0 to keep the source's, -1 for the rest, or a product such as d0*d1."
            )
    return constant, tuple(axes)


def _with_open_sizes(source: Shape, target: TargetShape, dims: Shape) -> Shape:
    """Cancel the open sizes that both sides have. What is left must be able to balance, and may give the -1."""
    (have, own), (want, asked) = _balance(source, target)
    has_rest, spare, lacking = None in target.products, own - asked, asked - own
    if not have or not want or (spare and (lacking or has_rest)):
        return dims
    shapes = f"{Descriptor(shape=source)} to {Descriptor(shape=dims)}".replace("?[", "[")
    if want % have if spare else have % want if has_rest or lacking else have != want:
        raise BuildError(f"the reshape from {shapes} changes the element count, whatever the open sizes are")
    if not has_rest or lacking:
        return dims
    return tuple(dim if product else have // want for dim, product in zip(dims, target.products, strict=True))


def _balance(source: Shape, target: TargetShape) -> tuple[tuple[int, Counter[Dim]], tuple[int, Counter[Dim]]]:
    """The factors of the source's element count, and those of the target's without its -1."""
    products = [product for product in target.products if product]
    want, asked = _factors(source, [_axis(source, each) for _, axes in products for each in axes])
    return _factors(source, range(len(source))), (want * math.prod(constant for constant, _ in products), asked)


def _factors(shape: Shape, axes: Iterable[int]) -> tuple[int, Counter[Dim]]:
    """The product of the known sizes at these axes, and the open ones: each by its name, or else by its axis."""
    known, unknown = 1, Counter[Dim]()
    for axis in axes:
        if isinstance(dim := shape[axis], int) and dim >= 0:
            known *= dim
        else:
            unknown[dim if isinstance(dim, str) else axis] += 1
    return known, unknown


def reshaped(source: Shape | None, handler: Handler | TargetShape) -> Shape | None:
    """The shape of a view. A function is called only with a shape that is all numbers."""
    elements = Descriptor(shape=source).elements
    if source is not None and isinstance(handler, TargetShape):
        dims = handler.apply(source)
        if elements is None:
            return _with_open_sizes(source, handler, dims)
    elif source is not None and elements is not None and callable(handler):
        try:
            dims = tuple(map(operator.index, handler(list(map(int, source)))))
        except Exception as error:
            raise BuildError(f"its handler failed on {list(source)}: {type(error).__name__}: {error}") from error
    else:
        return None
    sizes = list(map(int, dims))
    if sizes.count(-1) > 1 or any(not -1 <= size < 2**63 for size in sizes):
        raise BuildError(f"{sizes!s:.200} is not a shape")
    others = math.prod(size for size in sizes if size != -1)
    if -1 in sizes and (not others or elements % others):
        raise BuildError(f"no size for the -1 in {sizes} keeps the element count of {list(source)}, {elements}")
    if -1 not in sizes and others != elements:
        raise BuildError(
            f"the reshape from {list(source)} to {sizes} changes the element count, {elements} to {others}"
        )
    return tuple(elements // others if size == -1 else size for size in sizes)


def why_unchecked(source: Shape | None, handler: Handler | TargetShape) -> str | None:
    """Why it is unknown whether a reshape that `reshaped` let pass keeps the element count. None if it is known."""
    if source is None:
        return "its source's shape is not given"
    if Descriptor(shape=source).elements is not None:
        return None
    if isinstance(handler, TargetShape):
        (have, own), (want, asked) = _balance(source, handler)
        if (want and not have % want and not asked - own) if None in handler.products else (have, own) == (want, asked):
            return None
    return f"that depends on the open sizes of [{', '.join('?' if dim == -1 else str(dim) for dim in source)}]"
