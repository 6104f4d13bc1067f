from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from graphtools import GraphToolsError, save
from graphtools.cli.source import add_file_arguments, open_graph
from graphtools.cli.terminal import complain, print_json, print_table, warn_about
from graphtools.dataflow import Simulation, expand_batches, generate_trace, read_trace, row_ranges, simulate

_MOST_ROWS = 10


def add_arguments(parser: ArgumentParser) -> None:
    add_file_arguments(parser)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--trace", metavar="T.csv", help="a row for each message, with input and time_ms")
    source.add_argument("--rate", type=float, metavar="N", help="make up a trace: N messages a second on each input")
    parser.add_argument("--jitter", type=float, metavar="MS", help="with --rate: how late a message may be (0)")
    parser.add_argument("--count", type=int, metavar="N", help="with --rate: messages for each input (100)")
    parser.add_argument("--loss", type=float, metavar="SHARE", help="with --rate: the share lost, 0 to 1 (0)")
    parser.add_argument("--seed", type=int, metavar="N", help="with --rate: for jitter and loss (0)")
    parser.add_argument("--expand", metavar="OUT", help="write the graph with GE's batch nodes put in")


def run(arguments: Namespace) -> int:
    given = {"jitter_ms": arguments.jitter, "count": arguments.count, "loss": arguments.loss, "seed": arguments.seed}
    options = {name: value for name, value in given.items() if value is not None}
    if arguments.rate is None and options:
        raise GraphToolsError("--jitter, --count, --loss and --seed shape a made-up trace, so they need --rate.")
    if arguments.rate is None and not (arguments.trace or arguments.expand):
        raise GraphToolsError("give a trace with --trace T.csv, or make one up with --rate N.")
    graph = open_graph(arguments)
    result = None
    if arguments.trace:
        result = simulate(graph, read_trace(arguments.trace))
    elif arguments.rate is not None:
        result = simulate(graph, generate_trace(graph, arguments.rate, **options))
    if arguments.expand:
        warn_about(arguments.expand, save(expand_batches(graph), arguments.expand))
    for warning in result.warnings if result else ():
        complain("warning", warning)
    if arguments.json:
        print_json((result.to_json() if result else {}) | ({"out": arguments.expand} if arguments.expand else {}))
        return 0
    if result:
        _print_result(result)
    if arguments.expand:
        print_table([("wrote", arguments.expand)])
    return 0


def _print_result(result: Simulation) -> None:
    print_table(
        (
            (
                f"{each.node}:{each.port}",
                each.deliveries,
                each.mean_wait_ms,
                each.max_wait_ms,
                f"{each.padding_share:.0%}",
                each.dropped,
                each.errors,
                each.waiting,
            )
            for each in result.summary
        ),
        ("input", "deliveries", "mean wait ms", "max wait ms", "padding", "dropped", "errors", "waiting"),
    )
    batches = [each for each in result.deliveries if (each.node, each.port) in result.batched]
    rows = [
        (each.time_ms, f"{each.node}:{each.port}", row_ranges(each.items), each.padding, each.shape_text)
        for each in batches[:_MOST_ROWS]
    ]
    _print_first(rows, len(batches), ("batch at ms", "input", "rows", "padding", "shape"))
    for title, incidents in (
        ("dropped at", result.dropped),
        ("error at", result.errors),
        ("waiting since", result.waiting),
    ):
        first = [
            (each.time_ms, f"{each.node}:{each.port}", row_ranges(each.items), each.reason)
            for each in incidents[:_MOST_ROWS]
        ]
        _print_first(first, len(incidents), (f"{title} ms", "input", "rows", "why"))


def _print_first(rows: Sequence[Sequence[object]], total: int, header: Sequence[str]) -> None:
    if rows:
        print()
        print_table(rows, header)
    if total > len(rows):
        print(f"and {total - len(rows):,} more; --json lists all")
