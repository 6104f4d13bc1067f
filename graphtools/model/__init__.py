"""The graph model that every format is read into. It knows nothing of files, protobuf or the page."""

from graphtools.model.finding import Finding, Severity
from graphtools.model.graph import Graph, Node, Port, per_graph
from graphtools.model.scopes import Scope, find_scope, scopes, standalone
from graphtools.model.text import value_text
from graphtools.model.topology import Topology, reads, topology
from graphtools.model.values import (
    Attrs,
    AttrValue,
    Descriptor,
    Dim,
    DType,
    NamedAttrs,
    Opaque,
    RawString,
    Tensor,
)

__all__ = [
    "AttrValue",
    "Attrs",
    "DType",
    "Descriptor",
    "Dim",
    "Finding",
    "Graph",
    "NamedAttrs",
    "Node",
    "Opaque",
    "Port",
    "RawString",
    "Scope",
    "Severity",
    "Tensor",
    "Topology",
    "find_scope",
    "per_graph",
    "reads",
    "scopes",
    "standalone",
    "topology",
    "value_text",
]
