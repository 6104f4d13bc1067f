"""What algorithms may ask about a graph's format. They never ask for its name."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Traits:
    """The ways in which formats differ once a graph is read. The defaults describe a GE graph.

    >>> from graphtools import Graph
    >>> Graph(format="onnx").traits.can_run, Graph(format="ge_proto").traits.can_run
    (True, False)
    """

    can_run: bool = False
    """onnxruntime can run the graph, so real values and shapes can be had."""
    infers_shapes: bool = False
    """Shapes follow from the inputs by ONNX's inference. Otherwise they are whatever the file recorded."""
    names_tensors: bool = False
    """Each output has a name of its own, by which users know it. An output with no name is left out."""
    has_stand_ins: bool = False
    """The file has no node for a weight or for its outputs. The reader makes a Const or a NetOutput to stand in.

    Such a Const is described exactly as its value is, and is written only with a part that reads it.
    """
    shares_buffers: bool = True
    """An output may be the same memory as an input."""
    reads_outer_values: bool = False
    """A subgraph may read a value of an enclosing graph by its name."""
    is_lossy: bool = False
    """The file may lack attributes or a subgraph's owner, through no fault of the graph."""
    is_compiled: bool = False
    """Only a compiler's finished work is stored in this format."""
    spells_dtypes: bool = False
    """Element types are free text, so one may be misspelt."""
    own_operators: str = ""
    """Whose operators the graph has, if they are neither GE's nor TensorFlow's."""
