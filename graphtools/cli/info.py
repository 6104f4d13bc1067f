from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from graphtools import summarise
from graphtools.cli.source import add_file_arguments, open_graph
from graphtools.cli.terminal import print_json, print_table


def add_arguments(parser: ArgumentParser) -> None:
    add_file_arguments(parser)


def run(arguments: Namespace) -> int:
    summary = asdict(summarise(open_graph(arguments)))
    if arguments.json:
        print_json(summary)
        return 0
    op_types = summary.pop("op_types")
    print_table((key.replace("_", " "), value) for key, value in summary.items())
    print()
    print_table(op_types.items(), ("op type", "nodes"))
    return 0
