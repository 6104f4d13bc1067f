"""Facts about one graph or one of its nodes, put into words and counts for a person."""

from graphtools.inspection.node import NodeDetails, PortDetails, inspect_node

__all__ = ["NodeDetails", "PortDetails", "inspect_node"]
