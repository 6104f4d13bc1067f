from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from graphtools import summarise
from graphtools.builder.tensors import TENSOR_ID_COLUMNS, tensor_id_rows
from graphtools.cli.source import add_file_arguments, open_graph
from graphtools.cli.terminal import print_json, print_table
from graphtools.formats import list_dumps


def add_arguments(parser: ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.add_argument("--list", action="store_true", help="list the graphs of a folder or an archive instead")


def run(arguments: Namespace) -> int:
    if arguments.list:
        _list(arguments)
        return 0
    graph = open_graph(arguments)
    summary, tensors = asdict(summarise(graph)), tensor_id_rows(graph)
    if arguments.json:
        print_json(summary | ({"tensors": tensors} if tensors else {}))
        return 0
    op_types = summary.pop("op_types")
    print_table((key.replace("_", " "), value) for key, value in summary.items())
    print()
    print_table(op_types.items(), ("op type", "nodes"))
    if tensors:
        print()
        cells = (
            [", ".join(cell) or None if isinstance(cell, list) else cell for cell in row.values()] for row in tensors
        )
        print_table(cells, [column.replace("_", " ") for column in TENSOR_ID_COLUMNS])
    return 0


def _list(arguments: Namespace) -> None:
    dumps = list_dumps(arguments.file)
    if arguments.json:
        print_json({"dumps": list(map(asdict, dumps))})
    elif dumps:
        rows = ((dump.number, dump.stage, dump.member, dump.graph_id) for dump in dumps)
        print_table(rows, ("number", "stage", "file", "graph id"))
    else:
        print("This is not a folder or an archive with graphs in it.")
