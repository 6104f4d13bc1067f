from argparse import ArgumentParser, Namespace
from typing import Any

from graphtools import Graph, load
from graphtools.cli.csv_file import add_csv_argument, write_csv
from graphtools.cli.options import add_dim_argument, read_inputs
from graphtools.cli.source import add_file_arguments, open_graph, progress_line
from graphtools.cli.terminal import print_json, print_table, printable
from graphtools.comparing import ValueReport, compare_values
from graphtools.runtime.optimiser import level_named, optimised


def add_arguments(parser: ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.add_argument("--against", metavar="OTHER", help="an ONNX twin, or optimized[:basic|extended|all]")
    parser.add_argument("--inputs", action="append", default=[], metavar="X.npz", help="a sample of inputs; repeatable")
    parser.add_argument("--samples", type=int, default=3, metavar="N", help="how many seeded inputs (default: 3)")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="the seed of those inputs (default: 0)")
    add_dim_argument(parser, "small sizes")
    parser.add_argument("--rtol", type=float, metavar="X", help="relative tolerance (default: by the models' dtypes)")
    parser.add_argument("--atol", type=float, metavar="X", help="absolute tolerance (default: by each tensor's scale)")
    parser.add_argument("--top", type=int, default=15, metavar="N", help="how many tensors to print (default: 15)")
    add_csv_argument(parser)


def run(arguments: Namespace) -> int:
    model = open_graph(arguments)
    inputs = [read_inputs(model, path) for path in arguments.inputs]
    options = {name: getattr(arguments, name) for name in ("samples", "seed", "rtol", "atol")}
    twin = _twin(model, arguments.against)
    with progress_line() as progress:
        report = compare_values(model, twin, inputs=inputs, sizes=dict(arguments.dim), progress=progress, **options)
    write_csv(arguments, report.columns, report.rows())
    if arguments.json:
        print_json(report.to_json())
    else:
        _print(report, max(arguments.top, 0))
    return int(report.first_divergence is not None)


def _twin(model: Graph, against: str | None) -> Graph | None:
    if against is None:
        return None
    return load(against) if (level := level_named(against)) is None else optimised(model, level)


def _print(report: ValueReport, most: int) -> None:
    print(printable(report.summary))
    if report.has_other_side:
        _print_tensors("The largest errors, a node's own first:", report, report.worst, most)
    else:
        _print_tensors("With NaN or Inf:", report, [t for t in report.tensors if t.range.nans or t.range.infs], most)
        _print_tensors("Too large for float16:", report, report.overflowing, most)
        widest = sorted(report.tensors, key=lambda each: -max(-(each.range.min or 0), each.range.max or 0))
        rest = [each for each in widest if each.range.is_float and not each.range.overflows_float16]
        _print_tensors("The widest ranges that float16 holds:", report, rest, most)
    if report.notes:
        print("", *map(printable, report.notes), sep="\n")


def _print_tensors(title: str, report: ValueReport, tensors: list[Any], most: int) -> None:
    if tensors and most:
        shown = [number for number, column in enumerate(report.columns) if column != "tensor"]
        print(f"\n{title}")
        cells = (each.cells() for each in tensors[:most])
        print_table(([_short(row[number]) for number in shown] for row in cells), [report.columns[n] for n in shown])
        if len(tensors) > most:
            print(f"… and {len(tensors) - most:,} more; --csv writes every tensor.")


def _short(cell: object) -> object:
    return f"{cell:.5g}" if isinstance(cell, float) else cell
