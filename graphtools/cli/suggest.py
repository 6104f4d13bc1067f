from argparse import ArgumentParser, ArgumentTypeError, Namespace

from graphtools import Graph, GraphToolsError
from graphtools.cli.options import add_dim_argument, add_run_arguments, read_inputs
from graphtools.cli.source import add_file_arguments, open_graph
from graphtools.cli.terminal import complain, print_json, print_table, printable
from graphtools.errors import listing
from graphtools.search import Sizes, Suggestion, suggest_by_bytes, suggest_by_shape, tensor_sizes
from graphtools.search.cheapest import middle_first


def add_arguments(parser: ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.add_argument("--by", choices=("shape", "bytes"), required=True, help="shape breaks, or the cheapest cuts")
    for flag, half in (("--after", "sliced"), ("--before", "remaining")):
        parser.add_argument(
            flag, action="append", default=[], metavar="NAME", help=f"keep this node in the {half} graph; repeatable"
        )
    parser.add_argument(
        "--top", type=_positive, default=5, metavar="N", help="list at most this many cuts (default: 5)"
    )
    add_dim_argument(parser, "1 for a batch, else 64", least=1)
    add_run_arguments(parser)


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def run(arguments: Namespace) -> int:
    if arguments.by == "shape" and (arguments.after or arguments.before):
        raise GraphToolsError("--after and --before go with --by bytes: the shapes alone decide where a graph breaks.")
    graph = open_graph(arguments)
    feeds = read_inputs(graph, arguments.inputs) if arguments.inputs else None
    sizes = tensor_sizes(graph, dict(arguments.dim), feeds=feeds, probe=not arguments.no_probe)
    if arguments.by == "shape":
        cuts = suggest_by_shape(graph, count=arguments.top, sizes=sizes)
    else:
        cuts = suggest_by_bytes(graph, arguments.after, arguments.before, count=arguments.top, sizes=sizes)
    warnings = [warning.message for warning in sizes.warnings]
    for warning in warnings:
        complain("warning", warning)
    if arguments.json:
        print_json({"cuts": [cut.to_json() for cut in cuts], "dims": dict(sizes.dims), "warnings": warnings})
    elif cuts:
        _print_cuts(graph, middle_first(cuts) if arguments.by == "bytes" else cuts, sizes)
    else:
        print("No shape breaks the graph." if arguments.by == "shape" else "The graph is too small to cut.")
    return 0


def _print_cuts(graph: Graph, cuts: list[Suggestion], sizes: Sizes) -> None:
    for number, cut in enumerate(cuts, 1):
        print(printable(f"{number}. {cut.reason}"))
        print_table(
            [
                ("   cut", listing(cut.cut, 10)),
                ("   slices", f"{cut.sliced_nodes:,} of {len(graph.nodes):,} nodes"),
                ("   sends", f"{cut.cost.text(bool(cut.unknown))}: {listing(cut.tensors) or 'no tensor'}"),
            ]
        )
    if sizes.dims and any(cut.unknown for cut in cuts):
        assumed = ", ".join(f"{name}={size}" for name, size in sizes.dims.items())
        print(printable(f"Estimates take {assumed}; --dim changes that."))
