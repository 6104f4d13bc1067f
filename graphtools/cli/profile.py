from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from typing import Any

from graphtools import Graph, load
from graphtools.cli.csv_file import add_csv_argument, write_csv
from graphtools.cli.options import add_compiled_argument, add_dim_argument, read_inputs
from graphtools.cli.source import add_file_arguments, open_graph, progress_line
from graphtools.cli.terminal import complain, print_json, print_table, printable
from graphtools.timing import TimeReport, profile_graph
from graphtools.timing.report import COLUMNS, Timed, time_text


def add_arguments(parser: ArgumentParser) -> None:
    add_file_arguments(parser)
    sources = (
        "msprof's op_summary, kernel_details.csv, onnxruntime's JSON, or their folder (default: run an ONNX model)"
    )
    parser.add_argument("--from", dest="profile", metavar="PROFILE", help=sources)
    add_compiled_argument(parser)
    parser.add_argument("--inputs", metavar="X.npz", help="run on these inputs instead of seeded ones")
    add_dim_argument(parser, "small sizes")
    parser.add_argument("--runs", type=int, default=10, metavar="N", help="how often to run it (default: 10)")
    parser.add_argument("--top", type=int, default=10, metavar="N", help="how many rows to print (default: 10)")
    add_csv_argument(parser)


def measured(
    graph: Graph,
    arguments: Namespace,
    inputs: Mapping[str, Any] | None,
    sizes: Mapping[str, int] | None,
    runs: int = 10,
) -> TimeReport:
    """What the profile and --compiled ask for. `chain` takes them too."""
    source, compiled = arguments.profile or None, load(arguments.compiled) if arguments.compiled else None
    with progress_line() as progress:
        return profile_graph(graph, source, compiled=compiled, inputs=inputs, sizes=sizes, runs=runs, progress=progress)


def run(arguments: Namespace) -> int:
    if arguments.profile and (arguments.inputs or arguments.dim):
        complain("warning", "--inputs and --dim are for running the model, and a profile is read instead.")
    graph = open_graph(arguments)
    inputs = read_inputs(graph, arguments.inputs) if arguments.inputs and not arguments.profile else None
    report = measured(graph, arguments, inputs, dict(arguments.dim), arguments.runs)
    write_csv(arguments, COLUMNS, report.rows())
    if report.mismatch:
        complain("warning", f"{arguments.profile or arguments.compiled}: {report.mismatch}")
    elif not report.nodes:
        complain("warning", f"{arguments.profile or arguments.file}: no row of the profile matches a node.")
    if arguments.json:
        print_json(report.to_json())
    else:
        _print(report, max(arguments.top, 0))
    return int(not report.nodes)


def _print(report: TimeReport, most: int) -> None:
    if not report.mismatch:
        print(printable(report.summary))
    _print_timed("node", report, report.nodes, most)
    _print_timed("matches no node", report, report.unmatched, most)
    for title, sums in (("op type", report.by_type), ("name scope", report.by_name_scope)):
        rows = [(f"{each.share:.1%}", time_text(each.total_us), each.name) for each in sums]
        _print_top(rows, ("share", "total", title), most)
    if report.notes:
        print("", *map(printable, report.notes), sep="\n")


def _print_timed(title: str, report: TimeReport, entries: Sequence[Timed], most: int) -> None:
    rows = [
        (
            f"{report.share(each.typical_us):.1%}",
            *(time_text(each.total_us), each.times_run, time_text(each.median_us), each.type),
            each.names[-1] + (f" and {len(each.names) - 1} fused with it" if len(each.names) > 1 else ""),
        )
        for each in entries
    ]
    _print_top(rows, ("share", "total", "count", "median", "type", title), most)


def _print_top(rows: Sequence[Sequence[object]], header: Sequence[str], most: int) -> None:
    if rows and most:
        print()
        print_table(rows[:most], header)
        if len(rows) > most:
            print(f"… and {len(rows) - most:,} more.")
