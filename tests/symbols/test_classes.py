from itertools import pairwise

import networkx
import pytest
from hypothesis import given, settings

from graphtools import Endpoint, SymbolError, find_symbols, load_sample
from tests.random_graphs import graphs
from tests.sketch import graph_of, op


def equal_ports(graph, rules, linked=None, owner=None, homes=None):
    """The ports of a random graph as a networkx graph, linked by the rules but without the product's code."""
    linked = networkx.Graph() if linked is None else linked
    outer, parent, slot = owner or (None, None, None)
    homes = (homes or {}) | {node.name: graph.name for node in graph.nodes}
    for node in graph.nodes:
        here = (graph.name, node.name)
        linked.add_nodes_from((*here, "out", number) for number in range(len(node.outputs)))
        for number, port in enumerate(node.inputs):
            if port:
                linked.add_edge((homes[port.node], port.node, "out", port.number), (*here, "in", number))
            if parent and node.type.endswith("NetOutput") and (parent.type, slot) != ("While", 0):
                linked.add_edge((*here, "in", number), (outer, parent.name, "out", number))
            if node.type == "While" and rules == "memory":
                linked.add_edge((*here, "in", number), (*here, "out", number))
        if parent and node.type.endswith("Data"):
            linked.add_edge((*here, "out", 0), (outer, parent.name, "in", node.attrs["index"] + (parent.type == "If")))
        for number, child in enumerate(node.subgraphs):
            equal_ports(child, rules, linked, (graph.name, node, number), homes)
    return linked


@pytest.mark.parametrize("rules", ["edges", "memory"])
@given(graph=graphs())
def test_classes_are_the_connected_components(graph, rules):
    symbols = find_symbols(graph, rules)
    found = {frozenset(map(symbols.place, members)) for members in symbols.classes.values()}
    assert found == set(map(frozenset, networkx.connected_components(equal_ports(graph, rules))))
    for symbol, members in symbols.classes.items():
        assert Endpoint.decode(symbol) == min(member for member in members if member.direction == "out")


@settings(max_examples=25)
@given(graphs())
def test_an_explanation_is_a_shortest_chain_of_rules(graph):
    symbols, linked = find_symbols(graph), equal_ports(graph, "edges")
    for members in symbols.classes.values():
        steps = symbols.explain(members[0], members[-1])
        path = [symbols.place(end) for end in (members[0], *(step.second for step in steps))]
        assert all(linked.has_edge(*pair) for pair in pairwise(path))
        assert len(steps) == networkx.shortest_path_length(linked, path[0], symbols.place(members[-1]))


def test_ids_are_topological_then_in_file_order_with_subgraphs_after_their_parent():
    body = graph_of(op("second", "Relu", "first"), op("first", "Relu", "late"), name="body")
    graph = graph_of(
        op("end", "Relu", "call"), op("call", "Call", subgraphs=[body]), op("late", "Data"), op("z", "Data")
    )
    symbols = find_symbols(graph)
    assert [symbols.place(Endpoint(n, 0, "out")).node for n in range(6)] == [
        "late",
        "call",
        "first",
        "second",
        "end",
        "z",
    ]


def test_an_unread_output_has_a_symbol_and_an_unconnected_input_none():
    symbols = find_symbols(graph_of(op("a", "Split", None, "gone", outputs=2)))
    assert list(symbols.classes) == [0x8000000000000000, 0x8000000100000000]
    assert symbols.symbol(Endpoint(0, 0, "in")) is symbols.symbol(Endpoint(0, 1, "in")) is None


def test_an_explanation_gives_each_reason():
    symbols = find_symbols(load_sample("control_flow"))
    steps = symbols.explain(symbols.endpoint("squared", "out"), symbols.endpoint("root", "in", graph="then_branch"))
    assert [step.reason for step in steps] == ["data edge", "subgraph input, by its index under If", "data edge"]


def test_refusals():
    graph = load_sample("control_flow")
    symbols = find_symbols(graph)
    with pytest.raises(SymbolError, match="different symbols"):
        symbols.explain(symbols.endpoint("x", "out"), symbols.endpoint("flag", "out"))
    with pytest.raises(SymbolError, match="no node has id 999"):
        symbols.members(Endpoint(999, 0, "out"))
    with pytest.raises(SymbolError, match="'x' has no connected output 3"):
        symbols.members(Endpoint(0, 3, "out"))
    with pytest.raises(SymbolError, match="no rule set 'buffers'"):
        find_symbols(graph, "buffers")
