"""The ports and attributes of TensorFlow's operators, which a GraphDef does not repeat.

`signatures.json` is written by conformance/real_tensorflow/signatures.py. A port there is `name:TYPE` or
`name:COUNT*TYPE`, where TYPE is a dtype or the attribute that holds one, or a list of them.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from graphtools import limits
from graphtools.formats.tensorflow.values import dtype_name
from graphtools.model import Attrs, AttrValue, DType


class TypedPort(NamedTuple):
    """`offset` is the port's place in an argument that stands for several ports, and None in any other.

    `holder` is the attribute that has its dtype, or TensorFlow's name of a fixed one.
    """

    argument: str
    offset: int | None
    dtype: str | None
    holder: str

    @property
    def name(self) -> str:
        return self.argument if self.offset is None else f"{self.argument}{self.offset}"


@dataclass(frozen=True)
class Signature:
    """`kinds` has each attribute's kind, such as `list(int)`; `defaults` has the optional ones, None if not plain."""

    op: str
    kinds: Mapping[str, str]
    defaults: Attrs
    _inputs: list[str]
    _outputs: list[str]

    def inputs(self, attrs: Attrs) -> list[TypedPort] | None:
        """None if an attribute that counts ports is missing."""
        return self._ports(self._inputs, attrs)

    def outputs(self, attrs: Attrs) -> list[TypedPort] | None:
        return self._ports(self._outputs, attrs)

    def dtype_attrs(self, attrs: Attrs, dtypes: Sequence[str | None]) -> dict[str, AttrValue]:
        """The attributes that inputs of these dtypes imply, given those that count ports."""
        ports = self.inputs(attrs) or ()
        return {
            port.holder: DType(dtype)
            for port, dtype in zip(ports, dtypes, strict=False)
            if dtype and self.kinds.get(port.holder) == "type"
        }

    def _ports(self, arguments: list[str], attrs: Attrs) -> list[TypedPort] | None:
        ports = []
        for argument in arguments:
            name, _, typed = argument.partition(":")
            counter, _, holder = typed.rpartition("*")
            held = attrs.get(holder, self.defaults.get(holder)) if holder in self.kinds else DType(dtype_name(holder))
            if counter:
                count = attrs.get(counter, self.defaults.get(counter))
                if not isinstance(count, int):
                    return None
                limits.UnusedPorts().add(count, self.op)
                ports += [TypedPort(name, offset, _value_type(held), holder) for offset in range(count)]
            elif self.kinds.get(holder) != "list(type)":
                ports.append(TypedPort(name, None, _value_type(held), holder))
            elif isinstance(held, list):
                ports += [TypedPort(name, offset, _value_type(each), holder) for offset, each in enumerate(held)]
            else:
                return None
        return ports


def _value_type(held: AttrValue) -> str | None:
    return held.name.removesuffix("_ref") if isinstance(held, DType) else None


@cache
def _table() -> dict[str, Any]:
    table: dict[str, Any] = json.loads(Path(__file__).with_name("signatures.json").read_bytes())["ops"]
    return table


def signature(op: str) -> Signature | None:
    """None for an operator that TensorFlow does not have built in.

    >>> [port.name for port in signature("ConcatV2").inputs({"N": 2})]
    ['values0', 'values1', 'axis']
    """
    return _signature(op) if op in _table() else None


@cache
def _signature(op: str) -> Signature:
    inputs, outputs, attrs = _table()[op]
    optional = {name: entry for name, entry in attrs.items() if isinstance(entry, list)}
    return Signature(
        op,
        {name: entry[0] if name in optional else entry for name, entry in attrs.items()},
        {name: DType(dtype_name(value)) if kind == "type" else value for name, (kind, value) in optional.items()},
        inputs.split(),
        outputs.split(),
    )
