"""Files in and out. This is the only part of the package that knows protobuf or a file's bytes."""

from graphtools.formats.opening.dumps import Dump
from graphtools.formats.opening.reading import list_dumps, load, weight_files
from graphtools.formats.saving.bundle import replaceable_files
from graphtools.formats.saving.export import io_mapping, save_slice, with_export_warnings, zip_slice
from graphtools.formats.saving.writing import save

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
