"""Cut compute graphs in two, and see exactly what crosses the cut.

>>> cut = slice_graph(load_sample("residual_network"), "block1/conv1")
>>> [link.tensor for link in cut.links]
['block1/conv1:0', 'stem/relu:0']
"""

from graphtools.builder import BuildError, GraphBuilder
from graphtools.checks import check_graph
from graphtools.checks.structure import verify_structure
from graphtools.errors import FormatError, GraphToolsError, LimitError, SliceError, SymbolError
from graphtools.formats import load, save, save_slice, zip_slice
from graphtools.formats.interop import from_networkx, to_networkx, to_onnx
from graphtools.formats.opening.samples import list_samples, load_sample
from graphtools.inspection.summary import summarise
from graphtools.model import Descriptor, DType, Finding, Graph, Node, Port, Tensor
from graphtools.slicing import Extraction, Link, Slice, extract, slice_graph
from graphtools.symbols import Endpoint, Symbols, find_symbols

__all__ = [
    "BuildError",
    "DType",
    "Descriptor",
    "Endpoint",
    "Extraction",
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
    "extract",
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
    "to_onnx",
    "verify_structure",
    "zip_slice",
]
