"""Convert operators between GE and TensorFlow by a JSON library, and tell what became of each attribute."""

from graphtools.opmap.entries import Direction, Library, MappingError
from graphtools.opmap.library import DEFAULT_LIBRARY, load_library
from graphtools.opmap.mapping import direction_for, map_ops, save_mapped
from graphtools.opmap.report import AttrFate, NamedPorts, NodeReport, OpMapping

__all__ = [
    "DEFAULT_LIBRARY",
    "AttrFate",
    "Direction",
    "Library",
    "MappingError",
    "NamedPorts",
    "NodeReport",
    "OpMapping",
    "direction_for",
    "load_library",
    "map_ops",
    "save_mapped",
]
