"""GE's message classes."""

from pathlib import Path

from graphtools.formats.plumbing.protobuf import message_classes

_CLASSES = message_classes(Path(__file__).with_name("ge.proto"))

ModelDef = _CLASSES["ModelDef"]
GraphDef = _CLASSES["GraphDef"]
OpDef = _CLASSES["OpDef"]
AttrDef = _CLASSES["AttrDef"]
TensorDescriptor = _CLASSES["TensorDescriptor"]
AttrGroups = _CLASSES["AttrGroups"]
