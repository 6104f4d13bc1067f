from argparse import ArgumentParser, Namespace

from graphtools import GraphToolsError
from graphtools.cli.csv_file import add_csv_argument, write_csv
from graphtools.cli.options import add_dim_argument, add_run_arguments, read_inputs
from graphtools.cli.source import add_file_arguments, open_graph
from graphtools.cli.terminal import complain, print_json, print_table, printable
from graphtools.memory import MemoryUse, memory_use
from graphtools.memory.loads import Load, block_loads, node_loads
from graphtools.navigation.functions import inlined
from graphtools.outline.contents import parameters_text
from graphtools.outline.stored import parameters
from graphtools.search import tensor_sizes
from graphtools.slicing.weights import size_text

_MOST_LISTED = 10
_LOADS = {"node": node_loads, "block": block_loads}


def add_arguments(parser: ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.add_argument("--by", choices=_LOADS, help="list the weights, parameters and operations of each")
    add_csv_argument(parser)
    add_dim_argument(parser, "1 for a batch, else 64", least=1)
    add_run_arguments(parser)


def run(arguments: Namespace) -> int:
    if arguments.csv and not arguments.by:
        raise GraphToolsError("--csv writes the table of nodes or of blocks, so it needs --by.")
    graph = inlined(open_graph(arguments))
    feeds = read_inputs(graph, arguments.inputs) if arguments.inputs else None
    sizes = tensor_sizes(graph, dict(arguments.dim), feeds=feeds, probe=not arguments.no_probe)
    use, loads = memory_use(graph, sizes), _LOADS[arguments.by](sizes) if arguments.by else []
    write_csv(arguments, Load._fields, loads)
    warnings = [each.message for each in (*sizes.warnings, *sizes.assumptions)]
    for warning in warnings:
        complain("warning", warning)
    if arguments.json:
        table = {f"{arguments.by}s": [each._asdict() for each in loads]} if arguments.by else {}
        print_json(use.to_json() | {"warnings": warnings} | table)
    else:
        _print_totals(use)
        if arguments.by:
            print_table((each for each in loads if any(each[1:]) or each.macs is None), _header(arguments.by))
        else:
            _print_live(use)
        _print_notes(use)
    return int(bool(use.is_lower_bound or (use.plan and (use.plan.clashes or use.plan.not_checked))))


def _header(kind: str) -> tuple[str, ...]:
    return kind, "weight bytes", "parameters", "multiply-accumulates"


def _print_totals(use: MemoryUse) -> None:
    where = f", at {use.peak_node}" if use.peak_node else ""
    peak = f"{size_text(use.peak_bytes)} ({use.peak_bytes:,} bytes){where}"
    macs = f"{sum(filter(None, use.macs)):,} multiply-accumulates"
    rows = [
        ("peak", f"at least {peak}" if use.is_lower_bound else peak),
        ("weights", f"{size_text(use.weight_bytes)}, {parameters_text(sum(parameters(use.graph)))} parameters"),
        ("operations", f"at least {macs}" if use.uncounted else macs),
    ]
    if use.plan:
        rows += [("planned", use.planned_text), ("clashes", use.clashes_text)]
    print_table(rows)
    print()


def _print_live(use: MemoryUse) -> None:
    live = use.live_at(use.peak_place)
    rows = [(each.name(use.graph), each.size, each.node, use.node_at(each.last)) for each in live[:_MOST_LISTED]]
    if rest := live[_MOST_LISTED:]:
        rows.append((f"{len(rest):,} more", sum(each.size or 0 for each in rest), "", ""))
    if rows:
        print_table(rows, ("live at the peak", "bytes", "made by", "until"))


def _print_notes(use: MemoryUse) -> None:
    print()
    for note in use.notes:
        print(printable(note))
    if use.plan:
        for line in (
            *(f"Not checked: {gap}." for gap in use.plan.not_checked),
            *map("Clash: {}".format, use.plan.clashes),
        ):
            print(printable(line))
