"""Cut compute graphs in two, and see exactly what crosses the cut.

>>> cut = slice_graph(load_sample("residual_network"), "block1/conv1")
>>> [link.tensor for link in cut.links]
['block1/conv1:0', 'stem/relu:0']
"""

from graphtools.builder import BuildError, GraphBuilder
from graphtools.checks import check_graph
from graphtools.errors import FormatError, GraphToolsError, LimitError, SliceError, SymbolError
from graphtools.formats import load, save, save_slice, zip_slice
from graphtools.interop import from_networkx, to_networkx
from graphtools.model import Descriptor, DType, Finding, Graph, Node, Port, Tensor
from graphtools.samples import list_samples, load_sample
from graphtools.slicing import Link, Slice, slice_graph
from graphtools.structure import verify_structure
from graphtools.summary import summarise
from graphtools.symbols import Endpoint, Symbols, find_symbols

__all__ = [
    "BuildError",
    "DType",
    "Descriptor",
    "Endpoint",
    "Finding",
    "FormatError",
    "Graph",
    "GraphBuilder",
    "GraphToolsError",
    "LimitError",
    "Link",
    "Node",
    "Port",
    "Slice",
    "SliceError",
    "SymbolError",
    "Symbols",
    "Tensor",
    "check_graph",
    "find_symbols",
    "from_networkx",
    "list_samples",
    "load",
    "load_sample",
    "save",
    "save_slice",
    "slice_graph",
    "summarise",
    "to_networkx",
    "verify_structure",
    "zip_slice",
]
