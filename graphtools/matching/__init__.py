"""The one matcher: which nodes and tensors of two graphs stand for each other, and why."""

from graphtools.matching.flat import NodeRef
from graphtools.matching.match import Matching, NodeMatch, match_graphs

__all__ = ["Matching", "NodeMatch", "NodeRef", "match_graphs"]
