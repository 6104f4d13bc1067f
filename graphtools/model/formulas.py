"""Sizes as formulas of the symbolic dimensions, and as numbers once those are set."""

import ast
import math
import operator
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

from graphtools.model.dtypes import BITS
from graphtools.model.values import Descriptor, Dim

LONGEST_FORMULA = 120
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.USub: operator.neg,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "floor": math.floor,
    "ceiling": math.ceil,
    "Min": min,
    "Max": max,
    "Mod": operator.mod,
}


def size_at(dim: Dim, dims: Mapping[str, int]) -> int:
    """One dimension's size when the symbolic ones have these sizes, or -1 if they do not settle it.

    >>> size_at("floor(length/2) + 1", {"length": 7}), size_at("batch", {"length": 7})
    (4, -1)
    """
    if isinstance(dim, int):
        return dim
    if dim in dims:
        return dims[dim]
    if len(dim) > LONGEST_FORMULA:
        return -1
    try:
        size = _value(ast.parse(dim, mode="eval").body, dims)
    except (SyntaxError, ValueError, KeyError, TypeError, ZeroDivisionError):
        return -1
    return int(size) if size >= 0 and size.denominator == 1 else -1


def names_in(dim: Dim) -> frozenset[str]:
    """The symbolic dimensions that a formula is made of. Text that is no formula is one name.

    >>> sorted(names_in("past + floor(length/2)")), sorted(names_in("batch size")), sorted(names_in(3))
    (['length', 'past'], ['batch size'], [])
    """
    if isinstance(dim, int):
        return frozenset()
    try:
        terms = list(ast.walk(ast.parse(dim, mode="eval"))) if len(dim) <= LONGEST_FORMULA else []
    except (SyntaxError, ValueError):
        terms = []
    if any(isinstance(term, ast.Subscript | ast.Attribute) for term in terms):
        terms = []
    return frozenset({term.id for term in terms if isinstance(term, ast.Name)} - _FUNCTIONS.keys() or {dim})


def _value(term: ast.expr, dims: Mapping[str, int]) -> Fraction:
    """The text may come from a file, so it is never handed to `eval`."""
    match term:
        case ast.Constant(int(number)):
            return Fraction(number)
        case ast.Name(name):
            return Fraction(dims[name])
        case ast.UnaryOp(sign, operand):
            return Fraction(_OPERATORS[type(sign)](_value(operand, dims)))
        case ast.BinOp(base, ast.Pow(), ast.Constant(int(power))) if 0 < power < 9 and "**" not in ast.unparse(base):
            return _value(base, dims) ** power
        case ast.BinOp(left, sign, right):
            return Fraction(_OPERATORS[type(sign)](_value(left, dims), _value(right, dims)))
        case ast.Call(ast.Name(name), arguments):
            return Fraction(_FUNCTIONS[name](*(_value(each, dims) for each in arguments)))
    raise ValueError(term)


def sized(descriptor: Descriptor, dims: Mapping[str, int]) -> Descriptor:
    """The descriptor with a number for each dimension that these sizes settle.

    >>> str(sized(Descriptor(dtype="int8", shape=("batch", "2*length")), {"length": 7}))
    'int8[batch, 14]'
    """
    if not dims or not descriptor.shape:
        return descriptor
    return replace(
        descriptor, shape=tuple(dim if (size := size_at(dim, dims)) < 0 else size for dim in descriptor.shape)
    )


def bytes_formula(descriptors: Iterable[Descriptor]) -> str | None:
    """The bytes of these tensors together. None if a type or a dimension is unknown.

    >>> hidden, mask = Descriptor("", "float32", ("batch", "length", 384)), Descriptor("", "bool", ("length", "batch"))
    >>> bytes_formula([hidden]), bytes_formula([hidden, mask, Descriptor("", "int64", (3,))])
    ('1,536 × batch × length', '1,537 × batch × length + 24')
    """
    terms = Counter[tuple[str, ...]]()
    for each in descriptors:
        bits = BITS.get(each.dtype or "")
        if bits is None or each.shape is None or any(isinstance(dim, int) and dim < 0 for dim in each.shape):
            return None
        fixed = Descriptor(shape=tuple(dim for dim in each.shape if isinstance(dim, int))).elements
        if fixed is None:
            return None
        bits *= fixed
        names = sorted(dim if dim.isidentifier() else f"({dim})" for dim in each.shape if isinstance(dim, str))
        if names and bits % 8:
            terms[(f"ceiling({_product(bits, names)} / 8)",)] += 1
        else:
            terms[tuple(names)] += (bits + 7) // 8
    ordered = sorted(terms.items(), key=lambda term: -len(term[0]))
    return " + ".join(_product(factor, names) for names, factor in ordered if factor) or "0"


def _product(factor: int, names: Iterable[str]) -> str:
    return " × ".join([f"{factor:,}", *names]).removeprefix("1 × ")
