"""The options that several of the cutting commands share, and what they stand for."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Sequence
from typing import Any

from graphtools import Graph, GraphToolsError, runtime
from graphtools.limits import MAX_DIMENSION
from graphtools.model import find_scope

_ONLY_ONNX = "--inputs is for ONNX models; no other format can be run here."


def add_cut_modifiers(parser: ArgumentParser) -> None:
    parser.add_argument("--exact", action="store_true", help="take the named nodes and not their ancestors")
    parser.add_argument("--graph", metavar="NAME", help="cut this subgraph as a graph of its own")


def add_run_arguments(parser: ArgumentParser) -> None:
    how = parser.add_mutually_exclusive_group()
    how.add_argument("--inputs", metavar="X.npz", help="run an ONNX model on these inputs instead of seeded ones")
    how.add_argument("--no-probe", action="store_true", help="do not run an ONNX model to find its shapes")


def add_dim_argument(parser: ArgumentParser, unset: str, *, least: int = 0) -> None:
    """`unset` says what the command does with a dimension that is given no size."""

    def checked(text: str) -> tuple[str, int]:
        name, size = dimension(text)
        if size < least:
            raise ArgumentTypeError(f"'{size}' is not a whole number from {least} up")
        return name, size

    text = f"the size of a symbolic dimension (default: {unset}); repeatable"
    parser.add_argument("--dim", type=checked, action="append", default=[], metavar="NAME=N", help=text)


def add_type_argument(parser: ArgumentParser) -> None:
    text = "the type of a tensor that an unknown operator leaves open, such as 'grid=float32[batch,8]'; repeatable"
    parser.add_argument("--type", dest="types", action="append", default=[], metavar="TENSOR=TYPE", help=text)


def add_compiled_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--compiled", metavar="GRAPH", help="the graph that ran, if FILE is the model it was made from")


def read_inputs(graph: Graph, path: str, subgraph: str | None = None) -> dict[str, Any]:
    """The arrays that --inputs names, checked against the graph that they are to feed, or one around it."""
    if not graph.traits.can_run:
        raise GraphToolsError(_ONLY_ONNX)
    return runtime.subgraph_feeds(graph, find_scope(graph, subgraph), runtime.read_feeds(path))


def read_samples(graph: Graph, paths: Sequence[str]) -> list[dict[str, Any]]:
    """Every run that the files of a repeated --inputs hold, each checked against the model."""
    if paths and not graph.traits.can_run:
        raise GraphToolsError(_ONLY_ONNX)
    return [runtime.fit_feeds(graph, sample) for path in paths for sample in runtime.read_samples(path)]


def dimension(text: str) -> tuple[str, int]:
    name, _, size = text.rpartition("=")
    if not name or not size.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not NAME=N, such as batch=4")
    if int(size) > MAX_DIMENSION:
        raise ArgumentTypeError(f"the size of {name!r} is past the limit of {MAX_DIMENSION:,}")
    return name, int(size)
