from argparse import ArgumentParser, Namespace

from graphtools import find_symbols
from graphtools.cli.source import add_file_arguments, open_graph
from graphtools.cli.terminal import complain, print_json, print_table
from graphtools.symbols import RULE_SETS, format_symbol


def add_arguments(parser: ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.add_argument("--rules", choices=RULE_SETS, default="edges", help="same value, or also same buffer")
    parser.add_argument("--find", metavar="SYMBOL", help="show only the class of this code, as a GE log prints it")


def run(arguments: Namespace) -> int:
    symbols = find_symbols(open_graph(arguments), arguments.rules)
    wanted = symbols.classes
    if arguments.find is not None:
        endpoint, doubt = symbols.read(arguments.find)
        if doubt:
            complain("warning", doubt)
        members = symbols.members(endpoint)
        wanted = {symbols.symbol(members[0]) or 0: members}
    if arguments.json:
        print_json(symbols.to_json(wanted))
        return 0
    rows = (
        (format_symbol(symbol) if member is members[0] else "", *symbols.place(member))
        for symbol, members in wanted.items()
        for member in members
    )
    print_table(rows, ("symbol", "graph", "node", "direction", "index"))
    return 0
