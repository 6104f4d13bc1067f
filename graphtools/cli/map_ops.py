from argparse import ArgumentParser, Namespace
from collections import Counter

from graphtools.cli.source import add_file_arguments, open_graph
from graphtools.cli.terminal import complain, print_json, print_table, warn_about
from graphtools.model import value_text
from graphtools.opmap import OpMapping, direction_for, load_library, map_ops, save_mapped


def add_arguments(parser: ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.add_argument("--library", metavar="LIB.json", help="a mapping library; without it, the built-in one")
    parser.add_argument(
        "--to", choices=("tf", "ir"), help="to TensorFlow or to GE; without it, as OUT's ending implies"
    )
    parser.add_argument("--out", metavar="OUT", help=".pb or .pbtxt for tf; .json, .txt or .air for ir")
    parser.add_argument("--explain", action="store_true", help="list every attribute with its fate and rule")


def run(arguments: Namespace) -> int:
    library = load_library(arguments.library)
    warn_about(arguments.library, library.warnings)
    to = arguments.to or (direction_for(arguments.out) if arguments.out else None)
    mapping = map_ops(open_graph(arguments), library, to=to)
    if arguments.out:
        warn_about(arguments.out, save_mapped(mapping, arguments.out))
    for finding in mapping.findings:
        complain(finding.severity, finding.message)
    if arguments.json:
        print_json({**mapping.to_json(), "out": arguments.out})
        return 0
    (_print_attributes if arguments.explain else _print_operators)(mapping)
    print()
    wrote = arguments.out or "nothing: give --out"
    print_table([("inputs", _first(mapping.inputs)), ("outputs", _first(mapping.outputs)), ("wrote", wrote)])
    return 0


def _first(names: tuple[str, ...], most: int = 8) -> str | None:
    return ", ".join([*names[:most], "..."] if len(names) > most else names) or None


def _print_operators(mapping: OpMapping) -> None:
    counts = Counter((each.source.type, each.result_types, each.decided_by) for each in mapping.nodes)
    print_table(
        ((source, count, by, result) for (source, result, by), count in counts.items()),
        ("operator", "nodes", "by", "becomes"),
    )


def _print_attributes(mapping: OpMapping) -> None:
    rows = (
        (each.source.name, told.source, told.fate, told.target, told.target and value_text(told.value), told.rule)
        for each in mapping.nodes
        for told in each.attrs
    )
    print_table(rows, ("node", "attribute", "fate", "as", "value", "rule"))
