"""The product's tables, as pandas frames."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

import pandas

from graphtools.model import Finding, Graph, scopes
from graphtools.model.formulas import bytes_formula, sized
from graphtools.navigation.findings import locate
from graphtools.slicing import Slice
from graphtools.symbols import Endpoint, Symbols, format_symbol


def node_table(graph: Graph) -> pandas.DataFrame:
    """A row for each node of the graph and its subgraphs.

    >>> from graphtools import GraphBuilder
    >>> graph = GraphBuilder().set_input_output(["x"], ["y"]).add_operation("Relu", ["x"], ["y"]).build()
    >>> node_table(graph)["type"].tolist()
    ['Data', 'Relu', 'NetOutput']
    """
    rows = (
        (
            scope.label,
            node.name,
            node.type,
            ", ".join(str(port or "") for port in node.inputs),
            ", ".join(node.control_inputs),
            ", ".join(map(str, node.outputs)),
        )
        for scope in scopes(graph)
        for node in scope.graph.nodes
    )
    return pandas.DataFrame(rows, columns=["graph", "name", "type", "inputs", "control_inputs", "outputs"])


def mapping_table(cut: Slice, dims: Mapping[str, int] | None = None) -> pandas.DataFrame:
    """A row for each link of the IO mapping. With `dims`, bytes are counted at those sizes, beside their formula.

    >>> from graphtools import load_sample, slice_graph
    >>> mapping_table(slice_graph(load_sample("residual_network"), "head/pool"))["bytes"].tolist()
    [64]
    """
    rows = (
        (
            link.output_index,
            link.input_index,
            link.tensor,
            link.descriptor.dtype,
            link.descriptor.shape_text,
            size if ((size := sized(link.descriptor, dims or {}).nbytes) or 0) < 2**63 else None,
            ", ".join(map(str, link.consumers)),
            None if link.symbol is None else format_symbol(link.symbol),
        )
        for link in cut.links
    )
    columns = ["output_index", "input_index", "tensor", "dtype", "shape", "bytes", "consumers", "symbol"]
    frame = pandas.DataFrame(rows, columns=columns).astype({"bytes": "Int64"})
    if dims is not None:
        frame.insert(columns.index("bytes") + 1, "formula", [bytes_formula([link.descriptor]) for link in cut.links])
    return frame


def symbol_table(symbols: Symbols, only: Iterable[int] | None = None) -> pandas.DataFrame:
    """A row for each class, or for those asked for: the output that names it, and how far it reaches.

    >>> from graphtools import find_symbols, load_sample
    >>> table = symbol_table(find_symbols(load_sample("control_flow")))
    >>> table[table["source"] == "squared:0"]["graphs"].tolist()
    [3]
    """
    rows = []
    for symbol in symbols.classes if only is None else only:
        source = Endpoint.decode(symbol)
        places, origin = list(map(symbols.place, symbols.members(source))), symbols.place(source)
        graphs = {place.graph for place in places}
        rows.append((format_symbol(symbol), f"{origin.node}:{origin.port}", len(places), len(graphs)))
    return pandas.DataFrame(rows, columns=["symbol", "source", "ports", "graphs"])


def endpoint_table(symbols: Symbols, members: Iterable[Endpoint] | None = None) -> pandas.DataFrame:
    """A row for each of these ports, or for every port that has a symbol.

    >>> from graphtools import find_symbols, load_sample
    >>> endpoint_table(find_symbols(load_sample("residual_network")))["direction"].unique().tolist()
    ['out', 'in']
    """
    endpoints = (end for each in symbols.classes.values() for end in each) if members is None else members
    rows = ((format_symbol(symbols.symbol(end) or 0), *symbols.place(end)) for end in endpoints)
    return pandas.DataFrame(rows, columns=["symbol", "graph", "node", "direction", "index"])


def finding_table(findings: Iterable[Finding], graph: Graph | None = None) -> pandas.DataFrame:
    """A row for each finding. Given their graph, it also has each node's `scope` and Python `source`.

    >>> finding_table([Finding("cycle", "error", "a", "A cycle runs through 'a'.")])["rule"].tolist()
    ['cycle']
    """
    columns = ["severity", "rule", "node", "port", "message", "graph"]
    findings = list(findings)
    frame = pandas.DataFrame(map(asdict, findings), columns=columns).astype({"port": "Int64"})
    if graph is None:
        return frame
    return frame.join(pandas.DataFrame(locate(graph, findings), columns=["scope", "source"]))


def to_csv(frame: pandas.DataFrame) -> str:
    """CSV in which no name can pass for a spreadsheet formula.

    >>> to_csv(pandas.DataFrame({"name": ["=1+1"]})).split()
    ['name', "'=1+1"]
    """
    return frame.astype(object).map(_as_text).to_csv(index=False)


def _as_text(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and (cell.startswith(("\t", "\r")) or cell.lstrip().startswith(tuple("=+-@")))
    return f"'{cell}" if is_formula else cell
