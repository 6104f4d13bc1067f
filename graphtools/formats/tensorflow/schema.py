"""TensorFlow's message classes."""

from pathlib import Path

from graphtools.formats.plumbing.protobuf import message_classes

_CLASSES = message_classes(Path(__file__).with_name("graphdef.proto"))

GraphDef = _CLASSES["GraphDef"]
AttrValue = _CLASSES["AttrValue"]
