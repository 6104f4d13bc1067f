"""Equivalence symbols: the classes of ports that carry the same value, or share a buffer."""

from graphtools.symbols.classes import RULE_SETS, RuleSet, Symbols, find_symbols
from graphtools.symbols.endpoint import Direction, Endpoint, format_symbol, parse_symbol
from graphtools.symbols.numbering import Join, Place

__all__ = [
    "RULE_SETS",
    "Direction",
    "Endpoint",
    "Join",
    "Place",
    "RuleSet",
    "Symbols",
    "find_symbols",
    "format_symbol",
    "parse_symbol",
]
