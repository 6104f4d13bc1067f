"""The arguments that most commands share, and the opening of their graph."""

from argparse import ArgumentParser, Namespace

from graphtools import Graph, load
from graphtools.cli.terminal import complain


def add_file_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a graph in any supported format")
    parser.add_argument("--json", action="store_true", help="print one JSON document")


def add_cut_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--cut", action="append", required=True, metavar="NAME", help="cut after this node; repeatable")
    parser.add_argument("--exact", action="store_true", help="take the named nodes and not their ancestors")
    parser.add_argument("--graph", metavar="NAME", help="cut this subgraph as a graph of its own")


def open_graph(arguments: Namespace) -> Graph:
    graph = load(arguments.file)
    for warning in graph.warnings:
        complain("warning", f"{arguments.file}: {warning}")
    return graph
