"""ONNX models, binary and text."""

from graphtools.formats.onnx.inference import UNCONFIRMED
from graphtools.formats.onnx.reader import read, read_text
from graphtools.formats.onnx.writer import write, write_runnable

__all__ = ["UNCONFIRMED", "read", "read_text", "write", "write_runnable"]
