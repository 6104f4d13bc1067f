from argparse import ArgumentParser, Namespace
from functools import partial
from typing import Any

from graphtools.cli.against import SIDES, add_setting_arguments, setting_from, side_from
from graphtools.cli.csv_file import add_csv_argument, write_csv
from graphtools.cli.source import add_file_arguments, open_graph, progress_line
from graphtools.cli.terminal import complain, print_json, print_table, printable
from graphtools.comparing import ValueReport, compare_values


def add_arguments(parser: ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.add_argument("--against", metavar="SIDE", help=SIDES)
    parser.add_argument("--top", type=int, default=15, metavar="N", help="how many tensors to print (default: 15)")
    costs = "try so many nodes of a sound narrow twin alone, for what they cost (default: 3)"
    parser.add_argument("--costs", type=int, default=3, metavar="N", help=costs)
    add_csv_argument(parser)
    add_setting_arguments(parser)


def run(arguments: Namespace) -> int:
    model = open_graph(arguments)
    setting, other = setting_from(arguments, model), side_from(arguments)
    with progress_line() as progress:
        early = partial(complain, "note")
        report = compare_values(model, other, costs=arguments.costs, on_outputs=early, progress=progress, **setting)
    write_csv(arguments, report.columns, report.rows())
    if arguments.json:
        print_json(report.to_json())
    else:
        _print(report, max(arguments.top, 0))
    return int(not report.is_good)


def _print(report: ValueReport, most: int) -> None:
    print(printable(report.summary))
    if len(report.outputs) > 1 and most:
        print()
        outputs = ((o.name, _short(o.gap.sqnr_db), _short(o.worst_slice_db), o.damage) for o in report.outputs)
        print_table(outputs, ("output", "sqnr_db", "worst_slice_db", "damage"))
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
