"""The native graph file: JSON that can be typed by hand, and is lossless when the product writes it."""

from graphtools.formats.native.reader import read
from graphtools.formats.native.writer import write

__all__ = ["read", "write"]
