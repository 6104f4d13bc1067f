import csv
import io

import pandas

from graphtools import find_symbols, load_sample, slice_graph, summarise
from graphtools.tables import endpoint_table, mapping_table, node_table, symbol_table, to_csv


def test_the_mapping_table_agrees_with_the_mapping_file():
    cut = slice_graph(load_sample("data_dependent_shape"), "indices")
    rows = list(csv.DictReader(io.StringIO(to_csv(mapping_table(cut)))))
    assert [(row["tensor"], row["bytes"]) for row in rows] == [
        ("boxes:0", "1600"),
        ("indices:0", ""),
        ("probability:0", "400"),
    ]
    assert [row["symbol"] for row in rows] == [link["symbol"] for link in cut.to_json()["links"]]


def test_tables_cover_subgraphs():
    graph = load_sample("control_flow")
    symbols = find_symbols(graph)
    assert len(node_table(graph)) == summarise(graph).nodes
    classes = symbol_table(symbols).set_index("source")
    assert classes.loc["squared:0", "graphs"] == 3
    assert classes["ports"].sum() == len(endpoint_table(symbols))


def test_no_cell_can_pass_for_a_formula():
    frame = pandas.DataFrame({"name": ["=1+1", "@a", " -x", "a=b"], "number": [-1, 0, 1, 2]})
    assert to_csv(frame).splitlines()[1:] == ["'=1+1,-1", "'@a,0", "' -x,1", "a=b,2"]
