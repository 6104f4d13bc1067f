from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from graphtools import check_graph
from graphtools.cli.source import add_file_arguments, open_graph
from graphtools.cli.terminal import print_json, print_table


def add_arguments(parser: ArgumentParser) -> None:
    add_file_arguments(parser)


def run(arguments: Namespace) -> int:
    findings = check_graph(open_graph(arguments))
    if arguments.json:
        print_json({"findings": list(map(asdict, findings))})
    elif findings:
        print_table(((each.severity, each.rule, each.message) for each in findings), ("severity", "rule", "message"))
    else:
        print("No findings.")
    return int(any(finding.severity == "error" for finding in findings))
