from argparse import ArgumentParser, Namespace

from graphtools import save
from graphtools.cli.source import add_file_arguments, open_graph
from graphtools.cli.terminal import print_json, print_table, warn_about


def add_arguments(parser: ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.add_argument("out", metavar="OUT", help="ends in .json, .txt, .air, .onnx, .dot or .svg")


def run(arguments: Namespace) -> int:
    warn_about(arguments.out, save(open_graph(arguments), arguments.out))
    if arguments.json:
        print_json({"out": arguments.out})
    else:
        print_table([("wrote", arguments.out)])
    return 0
