from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from graphtools import summarise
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
    summary = asdict(summarise(open_graph(arguments)))
    if arguments.json:
        print_json(summary)
        return 0
    op_types = summary.pop("op_types")
    print_table((key.replace("_", " "), value) for key, value in summary.items())
    print()
    print_table(op_types.items(), ("op type", "nodes"))
    return 0


def _list(arguments: Namespace) -> None:
    dumps = list_dumps(arguments.file)
    if arguments.json:
        print_json({"dumps": list(map(asdict, dumps))})
    elif dumps:
        print_table(((dump.number, dump.stage, dump.member) for dump in dumps), ("number", "stage", "file"))
    else:
        print("This is not a folder or an archive with graphs in it.")
