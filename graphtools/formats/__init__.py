"""Files in and out. This is the only part of the package that knows protobuf or a file's bytes."""

from graphtools.formats.export import save_slice, zip_slice
from graphtools.formats.reading import load
from graphtools.formats.writing import save

__all__ = ["load", "save", "save_slice", "zip_slice"]
