"""What inference knows of a tensor, in a form that can be hashed, and its way to and from ONNX's messages."""

import keyword
import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from onnx import TensorProto, TypeProto, numpy_helper

from graphtools.formats.onnx.descriptors import item_type
from graphtools.formats.plumbing.protobuf import Message
from graphtools.model.formulas import LONGEST_FORMULA

Size: TypeAlias = int | str
"""A number, `OPEN`, or a formula of symbols. Two open sizes need not be equal."""
OPEN = "?"
INTEGERS = (TensorProto.INT32, TensorProto.INT64)
FLOATS = (TensorProto.FLOAT, TensorProto.DOUBLE)
MOST_VALUES, _MOST_FLOATS = 1024, 8
"""No shape follows from the values of a longer list."""
_NO_NAMES = ("", "?", "-1", "None")
"""Exporters write these for any open size, so two of them need not be equal."""
_SYMBOL = re.compile(r"\bs\d+_")


class Fact(NamedTuple):
    kind: int | bytes = 0
    """A tensor's element type, 0 if unknown. For a sequence, map or optional, its serialised TypeProto."""
    shape: tuple[Size, ...] | None = None
    values: tuple[Size, ...] | None = None
    """The elements of a scalar or a short list, which may become sizes. Only a constant's are ever floats."""

    @property
    def is_fixed(self) -> bool:
        return self.values is not None and not any(isinstance(value, str) for value in self.values)


UNKNOWN = Fact()


def constant_fact(tensor: Message) -> Fact:
    kind, shape = tensor.data_type, tuple(tensor.dims[:])
    most = MOST_VALUES if kind in INTEGERS else _MOST_FLOATS if kind in FLOATS else -1
    if len(shape) < 2 and sum(shape) <= most and tensor.data_location != TensorProto.EXTERNAL:
        with suppress(ValueError, TypeError):  # its data do not fit its shape
            return Fact(kind, shape, tuple(numpy_helper.to_array(tensor).ravel().tolist()))
    return Fact(kind, shape)


def read_type(kind: Message, size_named: Callable[[str], Size]) -> Fact:
    """`size_named` says what a dimension's name stands for; one without a name is asked for as ''."""
    if kind.WhichOneof("value") not in ("tensor_type", None):
        kind = TypeProto.FromString(kind.SerializeToString())
        if (item := item_type(kind)).HasField("tensor_type"):
            item.CopyFrom(write_type(read_type(item, size_named)))
        return Fact(kind.SerializeToString())
    tensor = kind.tensor_type
    if not tensor.HasField("shape"):
        return Fact(tensor.elem_type)
    sizes = (
        d.dim_value if d.HasField("dim_value") and d.dim_value >= 0 else size_named(d.dim_param)
        for d in tensor.shape.dim
    )
    return Fact(tensor.elem_type, tuple(sizes))


def write_type(fact: Fact) -> Message:
    if isinstance(fact.kind, bytes):
        return TypeProto.FromString(fact.kind)
    kind = TypeProto()
    if fact.kind:
        kind.tensor_type.elem_type = fact.kind
    if fact.shape is not None:
        kind.tensor_type.shape.SetInParent()
        for size in fact.shape:
            dim = kind.tensor_type.shape.dim.add()
            if isinstance(size, int):
                dim.dim_value = size
            elif size != OPEN:
                dim.dim_param = size
    return kind


def filled(fact: Fact, other: Fact) -> Fact:
    """The first fact, its gaps filled from the second."""
    shape = other.shape if fact.shape is None else fact.shape
    if shape and other.shape and len(shape) == len(other.shape):
        shape = tuple(theirs if ours == OPEN else ours for ours, theirs in zip(shape, other.shape, strict=True))
    return Fact(fact.kind or other.kind, shape, other.values if fact.values is None else fact.values)


class Symbols:
    """A symbol for each dimension of a model's inputs. Their own names may be any text, even that of a formula."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self._symbols: dict[str, str] = {}

    def define(self, name: str) -> str:
        if name in _NO_NAMES or name not in self._symbols:
            self._symbols[name] = symbol = f"s{len(self._names)}_"
            self._names[symbol] = name
        return self._symbols[name]

    def find(self, name: str) -> str:
        return OPEN if name in _NO_NAMES else self._symbols.get(name, OPEN)

    def in_words(self, formula: str) -> str:
        """The formula in the model's own names, or `OPEN` if it cannot be said in them without doubt."""
        if formula in self._names:
            return self._names[formula] or OPEN
        names = [self._names[symbol] for symbol in _SYMBOL.findall(formula)]
        text = _SYMBOL.sub(lambda found: self._names[found[0]], formula)
        is_clear = all(name.isascii() and name.isidentifier() and not keyword.iskeyword(name) for name in names)
        return text if names and is_clear and text not in self._symbols and len(text) <= LONGEST_FORMULA else OPEN
