"""The one matcher: which nodes and tensors of two graphs stand for each other, and why."""

from graphtools.matching.flat import NodeRef as NodeRef
from graphtools.matching.match import Matching as Matching
from graphtools.matching.match import match_graphs

__all__ = ["match_graphs"]
