from argparse import ArgumentParser, Namespace

from graphtools.changes import read_history
from graphtools.changes.rows import EVENT_COLUMNS, STAGE_COLUMNS, event_rows, stage_rows
from graphtools.cli.csv_file import add_csv_argument, write_csv
from graphtools.cli.source import progress_line
from graphtools.cli.terminal import print_json, print_table, warn_about


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FOLDER", help="a folder or an archive with the dumps of a run")
    parser.add_argument("--node", metavar="NAME", help="tell the life of this node, from any stage or the source model")
    parser.add_argument("--graph-id", type=int, metavar="N", help="the graph to follow (default: that with most dumps)")
    parser.add_argument("--bookkeeping", action="store_true", help="compare ids, offsets and kernel names too")
    parser.add_argument("--json", action="store_true", help="print one JSON document")
    add_csv_argument(parser)


def run(arguments: Namespace) -> int:
    with progress_line() as progress:
        history = read_history(
            arguments.file, graph_id=arguments.graph_id, bookkeeping=arguments.bookkeeping, progress=progress
        )
    warn_about(arguments.file, history.notes)
    node = arguments.node
    columns = STAGE_COLUMNS if node is None else EVENT_COLUMNS
    rows = list(stage_rows(history) if node is None else event_rows(history, node))
    write_csv(arguments, columns, rows)
    is_judged = len(history.dumps) > 1
    if not is_judged:
        warn_about(arguments.file, [f"only {history.dumps[0].member} is a readable stage, so nothing was compared."])
    if arguments.json:
        print_json(history.to_json(node))
    elif rows:
        print_table(rows, columns)
    elif is_judged:
        print(f"Nothing happens to it in these {len(history.dumps)} dumps.")
    return int(not is_judged)
