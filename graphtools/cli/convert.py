from argparse import ArgumentParser, Namespace

from graphtools import save
from graphtools.cli.atc import print_commands, tell_problems, with_atc
from graphtools.cli.source import add_file_arguments, open_graph
from graphtools.cli.terminal import print_json, print_table, warn_about
from graphtools.formats.atc import save_for_atc


def add_arguments(parser: ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.add_argument("out", metavar="OUT", help="ends in .json, .txt, .air, .onnx, .pb, .dot or .svg")
    parser.add_argument("--for", dest="tool", choices=("atc",), help="mend the .air file for ATC")


def run(arguments: Namespace) -> int:
    graph, files = open_graph(arguments), []
    if arguments.tool:
        tell_problems(files := [save_for_atc(graph, arguments.out)])
    else:
        warn_about(arguments.out, save(graph, arguments.out))
    if arguments.json:
        print_json(with_atc({"out": arguments.out}, files))
    else:
        print_table([("wrote", arguments.out)])
        print_commands(files)
    return 0
