"""What decides the meaning of a model's nodes besides their types and attributes."""

import hashlib

from onnx import ModelProto, ValueInfoProto, defs

from graphtools.formats.onnx.descriptors import unpacked, value_descriptor
from graphtools.formats.onnx.storage import Blobs
from graphtools.formats.onnx.values import read_attribute
from graphtools.formats.onnx.views import DECLARED, DOMAIN, MODEL, NodeExtras
from graphtools.model import AttrValue, Descriptor, Graph, Node


class Meaning:
    """`of_the_model` holds each operator set's version, and a digest of each local function."""

    def __init__(self, graph: Graph) -> None:
        model = unpacked(ModelProto, graph.extras.get(MODEL))
        self._versions = {_plain(each.domain): each.version for each in model.opset_import}
        self.of_the_model = {f"operator set {key or 'ai.onnx'}": str(value) for key, value in self._versions.items()}
        for function in model.functions:
            digest = hashlib.sha256(function.SerializeToString(deterministic=True)).hexdigest()[:8]
            self.of_the_model[f"function {function.domain}::{function.name}{function.overload}"] = digest

    @staticmethod
    def domain(node: Node) -> str:
        """Empty for ONNX's own operators."""
        extras = node.extras
        return _plain(extras.proto.domain if type(extras) is NodeExtras else str(extras.get(DOMAIN, "")))

    @staticmethod
    def declared(node: Node) -> list[Descriptor]:
        """What a NetOutput says of the graph's outputs."""
        values = node.extras.get(DECLARED)
        return [value_descriptor(unpacked(ValueInfoProto, each)) for each in values] if isinstance(values, list) else []

    def attribute(self, node: Node, name: str) -> AttrValue:
        """The node's attribute, else its operator's default, else None."""
        domain = self.domain(node)
        if name in node.attrs or not defs.has(node.type, self._versions.get(domain, 0), domain):
            return node.attrs.get(name)
        declared = defs.get_schema(node.type, self._versions[domain], domain).attributes.get(name)
        return read_attribute(declared.default_value, Blobs()) if declared and declared.default_value.type else None


def _plain(domain: str) -> str:
    return "" if domain == "ai.onnx" else domain
