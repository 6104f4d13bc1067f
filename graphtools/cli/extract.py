from argparse import ArgumentParser, Namespace
from pathlib import Path

from graphtools import Extraction, GraphToolsError, extract, runtime, save
from graphtools.checks import rule_errors
from graphtools.cli.atc import print_commands, tell_problems, with_atc
from graphtools.cli.options import add_dim_argument, add_run_arguments, add_type_argument, read_inputs
from graphtools.cli.source import add_file_arguments, open_graph
from graphtools.cli.terminal import complain, print_json, print_table
from graphtools.formats import replaceable_files
from graphtools.formats.atc import save_for_atc, save_single_op
from graphtools.formats.atc.files import PB, atc_file, atc_format
from graphtools.formats.atc.obstacles import foreign_cause
from graphtools.slicing.passable import require_passable
from graphtools.slicing.stated import parse_statement, with_types


def add_arguments(parser: ArgumentParser) -> None:
    add_file_arguments(parser)
    where = parser.add_argument_group("the region")
    for flag, name, text in (
        ("--from", "starts", "start at this tensor, or at this node's outputs"),
        ("--to", "ends", "end at this tensor, or at this node's outputs"),
        ("--node", "nodes", "take this node"),
    ):
        where.add_argument(
            flag, dest=name, action="extend", nargs="+", default=[], metavar="NAME", help=f"{text}; repeatable"
        )
    where.add_argument("--hops", type=int, default=0, metavar="N", help="with --node: also all within N edges")
    where.add_argument("--scope", metavar="PATH", help="take a name scope, such as /encoder/layer.3")
    where.add_argument("--graph", metavar="NAME", help="look in this subgraph; alone, take all of it")
    parser.add_argument(
        "--out", required=True, metavar="OUT", help="ends in .json, .txt, .air, .onnx, .pb, .dot or .svg"
    )
    parser.add_argument("--singleop", action="store_true", help="write its operators as JSON for `atc --singleop`")
    parser.add_argument("--save-inputs", metavar="X.npz", help="run an ONNX model, and save what reaches the region")
    add_run_arguments(parser)
    add_type_argument(parser)
    add_dim_argument(parser, "a small one that runs")


def run(arguments: Namespace) -> int:
    graph = with_types(open_graph(arguments), dict(map(parse_statement, arguments.types)))
    region = extract(
        graph,
        starts=arguments.starts,
        ends=arguments.ends,
        nodes=arguments.nodes,
        hops=arguments.hops,
        name_scope=arguments.scope,
        subgraph=arguments.graph,
    )
    if arguments.save_inputs and not graph.traits.can_run:
        raise GraphToolsError("--save-inputs is for ONNX models; no other format can be run here.")
    feeds = read_inputs(graph, arguments.inputs, arguments.graph) if arguments.inputs else None
    if sizes := dict(arguments.dim):
        from graphtools.search.sizes import check_dims

        check_dims(graph, sizes)
    paths = [Path(path) for path in (arguments.out, arguments.save_inputs) if path]
    files = replaceable_files(graph, paths)  # refused now, rather than after a long run
    if len({file.resolve() for file in files}) < len(files):
        raise GraphToolsError("--out and --save-inputs name the same file. Choose two.")
    written: tuple[str, ...] = ()
    for_atc = []
    if not arguments.no_probe and not arguments.singleop:
        region = runtime.recover_border(region, feeds, sizes=sizes)
    if arguments.singleop:
        for_atc = [save_single_op(region.graph, arguments.out)]
    elif paths[0].suffix.lower() == ".air" and not foreign_cause(graph):
        for_atc = [save_for_atc(region.graph, arguments.out)]
    elif paths[0].suffix.lower() == f".{PB}" and atc_format(graph) == PB:
        require_passable(region.source, [*region.inputs, *region.outputs])
        written, for_atc = save(region.graph, arguments.out), [atc_file(region.graph, arguments.out)]
    elif arguments.save_inputs:
        with runtime.saving_feeds(runtime.region_inputs(region, feeds, sizes=sizes), arguments.save_inputs):
            written = save(region.graph, arguments.out)
    else:
        written = save(region.graph, arguments.out)
    warnings = [*(each.message for each in (*region.warnings, *rule_errors(region.graph))), *written]
    for warning in warnings:
        complain("warning", warning)
    tell_problems(for_atc)
    if arguments.json:
        print_json(with_atc({**region.to_json(), "warnings": warnings}, for_atc))
    else:
        _print_region(region)
        print_table(("wrote", path) for path in paths)
        print_commands(for_atc)
    return 0


def _print_region(region: Extraction) -> None:
    weights = f", {region.weight_bytes:,} bytes of weights" if region.weight_bytes else ""
    print_table([("region", f"{len(region.nodes)} nodes{weights}")])
    print()
    print_table(region.border, ("border", "tensor", "type"))
    print()
