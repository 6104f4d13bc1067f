from argparse import ArgumentParser, Namespace

from graphtools import Graph, GraphToolsError, save
from graphtools.changes import Difference, diff_graphs
from graphtools.changes.rows import CHANGE_COLUMNS, change_rows, grouped_rows
from graphtools.cli.csv_file import add_csv_argument, write_csv
from graphtools.cli.source import add_file_arguments, open_graph
from graphtools.cli.terminal import print_json, print_table, warn_about

_MOST_ROWS = 200


def add_arguments(parser: ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.add_argument("other", metavar="OTHER", help="a second graph, or optimized[:basic|extended|all] for ONNX")
    parser.add_argument("--other-dump", metavar="NAME", help="which graph of OTHER, if that is a folder or an archive")
    parser.add_argument("--bookkeeping", action="store_true", help="compare ids, offsets and kernel names too")
    parser.add_argument("--save", metavar="OUT.onnx", help="with optimized: write the optimiser's model")
    parser.add_argument("--all", action="store_true", help="list every change in running order, without grouping")
    add_csv_argument(parser)


def run(arguments: Namespace) -> int:
    graph = open_graph(arguments)
    other = _other(graph, arguments)
    difference = diff_graphs(graph, other, bookkeeping=arguments.bookkeeping)
    warn_about(arguments.file, difference.notes)
    write_csv(arguments, CHANGE_COLUMNS, change_rows(difference))
    if arguments.json:
        print_json(difference.to_json())
    else:
        _print(difference, None if arguments.all else _MOST_ROWS)
    return int(difference.differs or bool(difference.notes))


def _other(graph: Graph, arguments: Namespace) -> Graph:
    if arguments.other.partition(":")[0] != "optimized":
        if arguments.save:
            raise GraphToolsError("--save writes the optimiser's model, so it needs 'optimized' as the second graph.")
        return open_graph(Namespace(file=arguments.other, dump=arguments.other_dump))
    from graphtools.runtime.optimiser import optimised

    made = optimised(graph, arguments.other.partition(":")[2])
    if arguments.save:
        warn_about(arguments.save, save(made, arguments.save))
    return made


def _print(difference: Difference, most: int | None) -> None:
    rows = list(grouped_rows(difference) if most else change_rows(difference, brief=True))
    if rows:
        print_table((row[:4] for row in rows[:most]), CHANGE_COLUMNS[:4])
        if most and len(rows) > most:
            print(f"… and {len(rows) - most:,} more rows; --all lists them.")
        elif len(rows) < len(difference.changes) + len(difference.of_the_whole):
            print("A row with × stands for so many like changes; --all lists them.")
        print()
    print(difference.verdict)
