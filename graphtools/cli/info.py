from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from graphtools import Graph, GraphToolsError, summarise
from graphtools.builder.tensors import TENSOR_ID_COLUMNS, tensor_id_rows
from graphtools.cli.csv_file import add_csv_argument, write_csv
from graphtools.cli.source import add_file_arguments, open_graph
from graphtools.cli.terminal import print_json, print_table
from graphtools.formats import list_dumps
from graphtools.inspection.blocks import BlockRow, outline_data, outline_rows
from graphtools.inspection.glance import NodeFacts, node_facts
from graphtools.navigation.functions import inlined
from graphtools.slicing.weights import size_text


def add_arguments(parser: ArgumentParser) -> None:
    add_file_arguments(parser)
    what = parser.add_mutually_exclusive_group()
    what.add_argument("--list", action="store_true", help="list the graphs of a folder or an archive instead")
    what.add_argument("--nodes", action="store_true", help="list each node's scope, source, engine, origins and passes")
    what.add_argument("--outline", action="store_true", help="list the model's blocks, which --cut and --scope take")
    add_csv_argument(parser)


def run(arguments: Namespace) -> int:
    if arguments.csv and not arguments.nodes:
        raise GraphToolsError("--csv writes the table of nodes, so it needs --nodes.")
    if arguments.list:
        _list(arguments)
        return 0
    graph = open_graph(arguments)
    summary, tensors = asdict(summarise(graph)), tensor_id_rows(graph)
    if arguments.outline:
        _outline(inlined(graph), summary if arguments.json else None)
        return 0
    nodes = node_facts(graph) if arguments.nodes else []
    write_csv(arguments, NodeFacts._fields, map(NodeFacts.cells, nodes))
    if arguments.json:
        table = {"node_table": [row._asdict() for row in nodes]} if arguments.nodes else {}
        print_json(summary | ({"tensors": tensors} if tensors else {}) | table)
        return 0
    if arguments.nodes:
        _print_nodes(nodes)
        return 0
    op_types = summary.pop("op_types")
    print_table((key.replace("_", " "), value) for key, value in summary.items())
    print()
    print_table(op_types.items(), ("op type", "nodes"))
    if tensors:
        print()
        cells = (
            [", ".join(cell) or None if isinstance(cell, list) else cell for cell in row.values()] for row in tensors
        )
        print_table(cells, [column.replace("_", " ") for column in TENSOR_ID_COLUMNS])
    return 0


def _outline(graph: Graph, summary: dict[str, object] | None) -> None:
    if summary is not None:
        print_json(summary | {"outline": outline_data(graph)})
    elif rows := list(outline_rows(graph)):
        cells = (
            ("  " * row.depth + row.title, row.kind, row.nodes, size_text(row.weight_bytes), row.paths[0], _remark(row))
            for row in rows
        )
        print_table(cells, ("block", "kind", "nodes", "weights", "path", ""))
    else:
        print("Neither its names nor its structure divide this graph into blocks.")


def _remark(row: BlockRow) -> str:
    return row.difference or (f"same as {row.same_as}" if row.same_as else "")


def _print_nodes(nodes: list[NodeFacts]) -> None:
    count = len(NodeFacts._fields) - all(row.graph is None for row in nodes)  # `graph` comes last
    cells = (row.cells()[:count] for row in nodes)
    print_table(
        ([("yes" if c else "no") if isinstance(c, bool) else c for c in row] for row in cells),
        NodeFacts._fields[:count],
    )


def _list(arguments: Namespace) -> None:
    dumps = list_dumps(arguments.file)
    if arguments.json:
        print_json({"dumps": list(map(asdict, dumps))})
    elif dumps:
        width = 3 + any(dump.graph_id is not None for dump in dumps)
        rows = ((dump.number, dump.stage, dump.member, dump.graph_id)[:width] for dump in dumps)
        print_table(rows, ("number", "stage", "file", "graph id")[:width])
    else:
        print("This is not a folder or an archive with graphs in it.")
