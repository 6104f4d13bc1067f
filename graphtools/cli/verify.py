from argparse import ArgumentParser, Namespace

from graphtools import slice_graph, verify_structure
from graphtools.cli.source import add_cut_arguments, add_file_arguments, open_graph
from graphtools.cli.terminal import print_json, print_table


def add_arguments(parser: ArgumentParser) -> None:
    add_file_arguments(parser)
    add_cut_arguments(parser)


def run(arguments: Namespace) -> int:
    cut = slice_graph(open_graph(arguments), arguments.cut, exact=arguments.exact, subgraph=arguments.graph)
    problems = verify_structure(cut.graph, cut.sliced, cut.remaining, cut.to_json())
    if arguments.json:
        print_json({"structural": not problems, "problems": problems, "numeric": None})
    else:
        print_table([("structural", "failed" if problems else "passed"), *(("", problem) for problem in problems)])
    return int(bool(problems))
