"""Files in and out. This is the only part of the package that knows protobuf or a file's bytes."""

from graphtools.formats.opening.dumps import Dump as Dump
from graphtools.formats.opening.reading import list_dumps, load
from graphtools.formats.opening.reading import weight_files as weight_files
from graphtools.formats.saving.bundle import replaceable_files as replaceable_files
from graphtools.formats.saving.export import io_mapping, save_slice, zip_slice
from graphtools.formats.saving.export import with_export_warnings as with_export_warnings
from graphtools.formats.saving.writing import save

__all__ = ["io_mapping", "list_dumps", "load", "save", "save_slice", "zip_slice"]
