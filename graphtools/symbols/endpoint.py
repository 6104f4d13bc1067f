"""A port packed in 64 bits: node id in bits 0-31, port index in bits 32-62, direction in bit 63."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Literal, NamedTuple, TypeAlias

from graphtools.errors import SymbolError

Direction: TypeAlias = Literal["in", "out"]


class Endpoint(NamedTuple):
    """An input or an output of the node with this id.

    >>> format_symbol(Endpoint(2, 0, "out").encode())
    '0x8000000000000002'
    >>> Endpoint.decode(0x0000000100000007)
    Endpoint(node_id=7, port=1, direction='in')
    """

    node_id: int
    port: int
    direction: Direction

    def encode(self) -> int:
        if not 0 <= self.node_id < 2**32:
            raise SymbolError(f"node id {self.node_id} does not fit in 32 bits.")
        if not 0 <= self.port < 2**31:
            raise SymbolError(f"port index {self.port} does not fit in 31 bits.")
        if self.direction not in ("in", "out"):
            raise SymbolError(f"direction {self.direction!r} is neither 'in' nor 'out'.")
        return self.node_id | self.port << 32 | (self.direction == "out") << 63

    @classmethod
    def decode(cls, code: int) -> Endpoint:
        if not 0 <= code < 2**64:
            raise SymbolError(f"symbol {code:#x} does not fit in 64 unsigned bits.")
        return cls(code & 0xFFFF_FFFF, code >> 32 & 0x7FFF_FFFF, "out" if code >> 63 else "in")


def format_symbol(code: int) -> str:
    """A symbol as a log prints it.

    >>> format_symbol(7)
    '0x0000000000000007'
    """
    return f"0x{code:016x}"


def parse_symbol(text: str) -> Endpoint:
    """Decode a symbol as a log prints it: hexadecimal, with or without 0x, or decimal.

    >>> parse_symbol("0x8000000000000002") == parse_symbol("8000000000000002") == Endpoint(2, 0, "out")
    True
    """
    return next(iter(symbol_readings(text).values()))


def symbol_readings(text: str) -> dict[str, Endpoint]:
    """What the text may mean, by the name of its base, the likelier first.

    >>> {base: endpoint.node_id for base, endpoint in symbol_readings("12").items()}
    {'decimal': 12, 'hexadecimal': 18}
    """
    codes, text = {}, text.strip()
    with suppress(ValueError):
        codes["decimal"] = int(text, 0)
    if re.fullmatch("[0-9a-fA-F]{1,16}", text):
        # In decimal, sixteen digits that begin like an output's symbol would be a port beyond the millionth.
        is_likelier = len(text) == 16 and text.startswith(("8000", "0"))
        codes = {"hexadecimal": int(text, 16)} | codes if is_likelier else codes | {"hexadecimal": int(text, 16)}
    if not codes:
        raise SymbolError(f"{text!r} is not a symbol. Give up to 16 hexadecimal digits, or a decimal number.")
    return {base: Endpoint.decode(code) for base, code in codes.items()}
