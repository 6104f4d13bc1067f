"""Convert operators between GE and TensorFlow by a JSON library, and tell what became of each attribute."""

from graphtools.opmap.entries import MappingError as MappingError
from graphtools.opmap.library import DEFAULT_LIBRARY as DEFAULT_LIBRARY
from graphtools.opmap.library import load_library
from graphtools.opmap.mapping import direction_for as direction_for
from graphtools.opmap.mapping import map_ops, save_mapped
from graphtools.opmap.report import AttrFate as AttrFate
from graphtools.opmap.report import NodeReport as NodeReport
from graphtools.opmap.report import OpMapping as OpMapping

__all__ = ["load_library", "map_ops", "save_mapped"]
