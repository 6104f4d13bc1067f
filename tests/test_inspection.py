from graphtools import Descriptor, Graph, Node, Port, Tensor, load_sample
from graphtools.inspection import inspect_node
from graphtools.model import find_scope


def inspect(graph, name, label=None):
    scope = find_scope(graph, label)
    return inspect_node(graph, scope, scope.graph.positions[name])


def test_ports_have_their_names_peers_and_symbols():
    graph = load_sample("shared_sources")
    report = inspect(graph, "accumulate")
    assert [(port.name, port.peers) for port in report.inputs] == [
        ("ref", [Port("total")]),
        ("value", [Port("scaled")]),
    ]
    assert report.control_outputs == ["centred"]
    assert report.inputs[0].symbol == inspect(graph, "total").outputs[0].symbol
    assert inspect(graph, "gain").attrs == {"value": "float32[] = [0.5]"}


def test_a_subgraphs_input_has_the_symbol_of_what_feeds_it():
    graph = load_sample("control_flow")
    assert inspect(graph, "choose").subgraphs == ["then_branch", "else_branch"]
    assert inspect(graph, "value", "else_branch").outputs[0].symbol == inspect(graph, "squared").outputs[0].symbol


def test_a_hub_is_summarised():
    graph = Graph("g", (Node("hub", "Data"), *(Node(f"n{n}", "Relu", (Port("hub"),)) for n in range(500))))
    (output,) = inspect(graph, "hub").outputs
    assert (len(output.peers), output.peer_count) == (20, 500)


def test_a_large_weight_is_not_read():
    def refuse():
        raise AssertionError

    weight = Node("w", "Const", attrs={"value": Tensor(Descriptor(dtype="int8", shape=(100, 100)), refuse)})
    assert inspect(Graph("g", (weight,)), "w").attrs == {"value": "int8[100, 100]"}
