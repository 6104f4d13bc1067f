from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Mapping
from typing import Any

from graphtools import Graph, GraphToolsError
from graphtools.cli.atc import add_format_argument, check_format, print_commands, tell_problems, with_atc
from graphtools.cli.options import (
    add_compiled_argument,
    add_dim_argument,
    add_run_arguments,
    add_type_argument,
    read_inputs,
)
from graphtools.cli.source import add_file_arguments, open_graph
from graphtools.cli.terminal import complain, print_json, print_table
from graphtools.errors import listing
from graphtools.formats.atc.files import asks_for_graphdefs, atc_files
from graphtools.navigation.functions import inlined
from graphtools.search import Chain, chain_at, chain_by_shape, chain_in_parts, chain_within, save_chain, tensor_sizes
from graphtools.search.export import pieces_by_stem
from graphtools.search.passable import passable_chain
from graphtools.slicing.stated import parse_statement, with_types
from graphtools.slicing.weights import parse_size, size_text


def add_arguments(parser: ArgumentParser) -> None:
    add_file_arguments(parser)
    add_chain_arguments(parser, "put a boundary after this node; repeatable")
    parser.add_argument("--out", metavar="DIR", help="write piece_0.EXT and on, and chain.json, here")
    add_format_argument(parser, "the pieces")
    add_dim_argument(parser, "1 for a batch, else 64", least=1)
    add_run_arguments(parser)
    add_type_argument(parser)


def add_chain_arguments(parser: ArgumentParser, cut_help: str) -> None:
    """--cut, --by, --parts and --max-bytes, of which exactly one is required. `verify` takes them too."""
    where = parser.add_mutually_exclusive_group(required=True)
    where.add_argument("--cut", action="append", metavar="NAME", help=cut_help)
    where.add_argument("--by", choices=("shape",), help="make a chain with a boundary at every shape break")
    where.add_argument("--parts", type=int, metavar="N", help="make a chain of N pieces of balanced weight")
    fits = "make a chain of the fewest pieces that each fit in N bytes, such as 512MB, weights and peak together"
    where.add_argument("--max-bytes", type=_size, metavar="N", help=fits)
    by_time = "with --parts: balance by the times in this profile, or without one by running an ONNX model"
    parser.add_argument("--profile", nargs="?", const="", metavar="PROFILE", help=by_time)
    add_compiled_argument(parser)


def _size(text: str) -> int:
    try:
        return parse_size(text)
    except GraphToolsError as error:
        raise ArgumentTypeError(str(error)) from error


def graph_to_chain(arguments: Namespace) -> Graph:
    """The file's graph with the types of --type. A budget has to see what the calls of local functions hold."""
    graph = open_graph(arguments)
    graph = graph if arguments.max_bytes is None else inlined(graph)
    return with_types(graph, dict(map(parse_statement, arguments.types)))


def chain_from(graph: Graph, arguments: Namespace, *, feeds: Mapping[str, Any] | None, probe: bool) -> Chain:
    """The chain that the arguments of `add_chain_arguments` and --dim ask for."""
    dims = {name: max(size, 1) for name, size in arguments.dim}  # verify also takes 0, at which all cuts cost alike
    sizes = tensor_sizes(graph, dims, feeds=feeds, probe=probe)
    times = _measured_times(graph, arguments, dims, feeds)
    if arguments.cut:
        return chain_at(graph, arguments.cut, sizes=sizes)
    if arguments.by:
        return chain_by_shape(graph, sizes=sizes)
    if arguments.max_bytes is not None:
        return chain_within(graph, arguments.max_bytes, sizes=sizes)
    return chain_in_parts(graph, arguments.parts, sizes=sizes, times_us=times)


def _measured_times(
    graph: Graph, arguments: Namespace, dims: Mapping[str, int], feeds: Mapping[str, Any] | None
) -> dict[str, float] | None:
    if arguments.profile is None and not arguments.compiled:
        return None
    if arguments.profile is None or arguments.parts is None:
        raise GraphToolsError("--profile goes with --parts, and --compiled with --profile.")
    from graphtools.cli.profile import measured

    report = measured(graph, arguments, feeds, None if feeds else dims)
    times = report.times_us()
    if report.unmatched:
        complain(
            "warning", f"rows that match no node take {report.unmatched_share:.1%} of the time, and are in no piece."
        )
    return times


def run(arguments: Namespace) -> int:
    graph = graph_to_chain(arguments)
    check_format(arguments, graph)
    feeds = read_inputs(graph, arguments.inputs) if arguments.inputs else None
    chain = chain_from(graph, arguments, feeds=feeds, probe=not arguments.no_probe)
    if asks_for_graphdefs(arguments.format):
        chain = passable_chain(chain, chain.sizes, arguments.max_bytes)
    written = save_chain(chain, arguments.out, format=arguments.format) if arguments.out else []
    for warning in chain.warnings:
        complain("warning", warning.message)
    files = atc_files(pieces_by_stem(chain), arguments.out or "") if arguments.format else []
    tell_problems(files)
    if arguments.json:
        print_json(with_atc(chain.to_json(), files))
    else:
        _print_pieces(chain)
        print_table(("wrote", path) for path in written)
        print_commands(files if written else [])
    return 0


def _print_pieces(chain: Chain) -> None:
    ends = [(len(joint.sources), joint.cost.text(bool(joint.unknown)), listing(joint.cut, 3)) for joint in chain.joints]
    at_least = "at least " if chain.sizes.has_gaps else ""
    pieces = zip(chain.pieces, chain.weights, chain.peaks, [*ends, (None, None, None)], strict=True)
    rows = (
        (number, len(piece.nodes), size_text(weight), f"{at_least}{size_text(peak)}", *end)
        for number, (piece, weight, peak, end) in enumerate(pieces)
    )
    header = ("piece", "nodes", "weights", "peak", "tensors out", "bytes out", "ends after")
    if chain.times_us:
        from graphtools.timing.report import time_text

        timed = ((row[0], time_text(time), *row[1:]) for row, time in zip(rows, chain.times_us, strict=True))
        print_table(timed, (header[0], "time", *header[1:]))
    else:
        print_table(rows, header)
