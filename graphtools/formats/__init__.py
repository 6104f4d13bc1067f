"""Files in and out. This is the only part of the package that knows protobuf or a file's bytes."""

from graphtools.formats.bundle import replaceable_files
from graphtools.formats.dumps import Dump
from graphtools.formats.export import io_mapping, save_slice, with_export_warnings, zip_slice
from graphtools.formats.reading import list_dumps, load, weight_files
from graphtools.formats.writing import save

__all__ = [
    "Dump",
    "io_mapping",
    "list_dumps",
    "load",
    "replaceable_files",
    "save",
    "save_slice",
    "weight_files",
    "with_export_warnings",
    "zip_slice",
]
