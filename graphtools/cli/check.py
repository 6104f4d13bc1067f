from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from graphtools import check_graph
from graphtools.checks.atc import check_for_atc
from graphtools.cli.source import add_file_arguments, read_graph
from graphtools.cli.terminal import print_json, print_table
from graphtools.navigation.findings import locate


def add_arguments(parser: ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.add_argument("--for", dest="tool", choices=("atc",), help="also what ATC would refuse or misread")


def run(arguments: Namespace) -> int:
    check = check_for_atc if arguments.tool else check_graph
    graph = read_graph(arguments)
    findings = check(graph)  # the reader's warnings are among the findings
    located = zip(findings, locate(graph, findings), strict=True)
    if arguments.json:
        print_json({"findings": [asdict(each) | where._asdict() for each, where in located]})
    elif findings:
        rows = (
            (each.severity, each.rule, each.graph or None, each.message + (f" ({where})" if any(where) else ""))
            for each, where in located
        )
        print_table(rows, ("severity", "rule", "graph", "message"))
    else:
        print("No findings.")
    return int(any(finding.severity == "error" for finding in findings))
