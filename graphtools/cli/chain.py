from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from typing import Any

from graphtools import Graph
from graphtools.cli.source import add_file_arguments, open_graph
from graphtools.cli.suggest import add_probe_arguments, feeds_from
from graphtools.cli.terminal import complain, print_json, print_table
from graphtools.errors import listing
from graphtools.search import Chain, Cost, chain_at, chain_by_shape, chain_in_parts, save_chain, tensor_sizes


def add_arguments(parser: ArgumentParser) -> None:
    add_file_arguments(parser)
    add_chain_arguments(parser, "put a boundary after this node; repeatable")
    parser.add_argument("--out", metavar="DIR", help="write piece_0.EXT and on, and chain.json, here")
    add_probe_arguments(parser)


def add_chain_arguments(parser: ArgumentParser, cut_help: str) -> None:
    """--cut, --by and --parts, of which exactly one is required. `verify` takes them too."""
    where = parser.add_mutually_exclusive_group(required=True)
    where.add_argument("--cut", action="append", metavar="NAME", help=cut_help)
    where.add_argument("--by", choices=("shape",), help="make a chain with a boundary at every shape break")
    where.add_argument("--parts", type=int, metavar="N", help="make a chain of N pieces of balanced weight")


def chain_from(
    graph: Graph, arguments: Namespace, *, feeds: Mapping[str, Any] | None = None, probe: bool = True
) -> Chain:
    """The chain that the arguments of `add_chain_arguments` ask for."""
    sizes = tensor_sizes(graph, feeds=feeds, probe=probe)
    if arguments.cut:
        return chain_at(graph, arguments.cut, sizes=sizes)
    return chain_by_shape(graph, sizes=sizes) if arguments.by else chain_in_parts(graph, arguments.parts, sizes=sizes)


def run(arguments: Namespace) -> int:
    chain = chain_from(open_graph(arguments), arguments, feeds=feeds_from(arguments), probe=not arguments.no_probe)
    written = save_chain(chain, arguments.out) if arguments.out else []
    for warning in chain.warnings:
        complain("warning", warning.message)
    if arguments.json:
        print_json(chain.to_json())
        return 0
    ends = [(len(j.sources), j.cost.text(bool(j.unknown)), listing(j.cut, 3)) for j in chain.joints]
    rows = (
        (number, len(piece.nodes), Cost(0, weight).text(), *end)
        for number, (piece, weight, end) in enumerate(
            zip(chain.pieces, chain.weights, [*ends, [None] * 3], strict=True)
        )
    )
    print_table(rows, ("piece", "nodes", "weights", "tensors out", "bytes out", "ends after"))
    print_table(("wrote", path) for path in written)
    return 0
