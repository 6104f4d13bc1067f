from argparse import ArgumentParser, Namespace
from typing import Any

from graphtools import Graph, GraphToolsError, load
from graphtools.cli.csv_file import add_csv_argument, write_csv
from graphtools.cli.options import add_compiled_argument, add_dim_argument, read_samples
from graphtools.cli.source import add_file_arguments, open_graph, progress_line
from graphtools.cli.terminal import print_json, print_table, printable
from graphtools.comparing import ValueReport, compare_recorded, compare_values
from graphtools.comparing.walk import Progress
from graphtools.formats.data.recordings import holds_tensors
from graphtools.runtime.optimiser import optimised

_OTHERS = "an ONNX twin, optimized[:basic|extended|all], or a folder with a device's dump or .npy files"


def add_arguments(parser: ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.add_argument("--against", metavar="OTHER", help=_OTHERS)
    add_compiled_argument(parser)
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
    inputs = read_samples(model, arguments.inputs)
    with progress_line() as progress:
        report = _compared(model, inputs, arguments, progress)
    write_csv(arguments, report.columns, report.rows())
    if arguments.json:
        print_json(report.to_json())
    else:
        _print(report, max(arguments.top, 0))
    return int(report.first_divergence is not None)


def _compared(model: Graph, inputs: list[dict[str, Any]], arguments: Namespace, progress: Progress) -> ValueReport:
    against, options = arguments.against, {"rtol": arguments.rtol, "atol": arguments.atol, "progress": progress}
    level = against.partition(":")[2] if (against or "").startswith("optimized") else None
    if against and level is None and holds_tensors(against):
        if len(inputs) > 1 or arguments.dim:
            raise GraphToolsError("a folder holds one run, so it takes one --inputs at most, and no --dim.")
        compiled = load(arguments.compiled) if arguments.compiled else None
        return compare_recorded(model, against, compiled=compiled, inputs=inputs[0] if inputs else None, **options)
    if arguments.compiled:
        raise GraphToolsError("--compiled goes with --against FOLDER, the dump of that graph's run.")
    twin = None if against is None else load(against) if level is None else optimised(model, level)
    options |= {"samples": arguments.samples, "seed": arguments.seed, "sizes": dict(arguments.dim)}
    return compare_values(model, twin, inputs=inputs, **options)


def _print(report: ValueReport, most: int) -> None:
    print(printable(report.summary))
    if report.has_other_side:
        whose = "of a node's own making" if any(each.local for each in report.tensors) else "inherited ones included"
        _print_tensors(f"The largest errors, {whose}:", report, report.worst, most)
        if report.left_out:
            print(f"\nNot compared, {len(report.left_out):,} in all:")
            print_table(report.left_out[:most])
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
