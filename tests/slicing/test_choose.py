import pytest

from graphtools import SliceError, find_symbols, load_sample, slice_graph, verify_structure
from graphtools.errors import GraphToolsError
from graphtools.slicing import slice_flagged
from tests.sketch import graph_of, op, tf1_loop

INNER = graph_of(op("deep", "Relu", "c"), op("out", "NetOutput", "deep"), name="inner")
BODY = graph_of(op("nested", "Call", subgraphs=[INNER]), op("out", "NetOutput", "nested", "x"), name="body")
GRAPH = graph_of(
    op("x", "Data", index=0),
    op("late", "AippData", index=1),
    op("setup", "NoOp"),
    op("a", "Relu", "x", after=["setup"]),
    op("b", "Relu", "a"),
    op("c", "Relu", "x"),
    op("call", "Call", subgraphs=[BODY]),
    op("aside", "NoOp"),
    op("result", "NetOutput", "b", "call", "late"),
)


def chosen(cut):
    return [node.name for node in cut.sliced.nodes[:-1]]


def test_ancestors_by_data_and_control_and_every_input_are_taken():
    assert chosen(slice_graph(GRAPH, "b")) == ["x", "late", "setup", "a", "b"]


def test_what_subgraphs_read_counts_as_input():
    assert chosen(slice_graph(GRAPH, "call")) == ["x", "late", "c", "call"]


@pytest.mark.parametrize(
    ("names", "exact"), [(["result"], False), (list(GRAPH.positions), True), (GRAPH.positions.keys() - {"aside"}, True)]
)
def test_every_node_or_the_net_output_gives_the_whole_graph(names, exact):
    cut = slice_graph(GRAPH, names, exact=exact)
    assert (cut.sliced, cut.remaining, cut.links, cut.warnings) == (GRAPH, None, (), ())
    assert cut.to_json()["remaining_nodes"] is None


def test_a_graph_without_data_or_net_output_slices():
    graph = graph_of(op("in", "PlaceHolder"), op("a", "Relu", "in"), op("end", "End", "a"))
    assert str(slice_graph(graph, "a").remaining.nodes[-1]) == "end = End(Data_0:0)"
    assert slice_graph(graph, "end").remaining is None


@pytest.mark.parametrize(
    ("names", "options", "cause"),
    [
        ([], {}, "the cut is empty"),
        ([], {"exact": True}, "the cut is empty"),
        (["x"], {"exact": True}, "every graph input, and leaves out 'late'"),
        (["x", "late", "b"], {"exact": True}, "data edge runs from 'a', which is not in the cut, into 'b'"),
        (["x", "late", "a"], {"exact": True}, "control edge runs from 'setup'"),
        (["x", "late", "call"], {"exact": True}, "data edge runs from 'c'"),
        (["Setpu"], {}, "no node is named 'Setpu'. Did you mean 'setup'"),
        (["deep"], {}, "a subgraph of 'call'.*choose that subgraph"),
        (["a"], {"stop_after": "glue"}, "no stage 'glue'"),
        (["a"], {"subgraph": "bodi"}, "no graph is named 'bodi'. Did you mean 'body'"),
    ],
)
def test_refusals_name_the_cause(names, options, cause):
    with pytest.raises(GraphToolsError, match=cause):
        slice_graph(GRAPH, names, **options)


def test_repeated_names_are_refused():
    with pytest.raises(SliceError, match=r"names repeat.*'a'"):
        slice_graph(graph_of(op("a", "Data"), op("a", "Relu"), op("b", "Relu", "a")), "b")


def test_flags_are_an_exact_cut():
    assert chosen(slice_flagged(GRAPH, bytes([1, 1, 0, 0, 0, 7, 0, 0, 0]))) == ["x", "late", "c"]
    for flags, cause in ((bytes(9), "empty"), (b"\1", "1 flags were given for 9 nodes")):
        with pytest.raises(SliceError, match=cause):
            slice_flagged(GRAPH, flags)


def test_a_cycle_is_taken_whole_or_not_at_all():
    graph = graph_of(op("x", "Data"), *tf1_loop(), op("out", "NetOutput", "while/exit_total"))
    cycle = {f"while/{name}" for name in ("merge_i", "less", "go_on", "switch_i", "i", "add_i", "next_i")}
    for node in graph.nodes[:-1]:
        cut = slice_graph(graph, node.name)
        assert cycle & set(chosen(cut)) in (cycle, set())
        assert verify_structure(graph, cut.sliced, cut.remaining, cut.to_json()) == []


def test_a_subgraph_takes_a_data_for_each_outer_value_and_keeps_its_symbol():
    cut = slice_graph(GRAPH, "nested", subgraph="body")
    assert [(node.name, node.attrs["index"]) for node in cut.graph.nodes[2:]] == [("c", 0), ("x", 1)]
    symbols = find_symbols(GRAPH)
    wanted = [symbols.endpoint("nested", "out", graph="body"), symbols.endpoint("x", "out")]
    assert [link.symbol for link in cut.links] == [end.encode() for end in wanted]


def test_parted_symbols_include_references_from_inside_a_subgraph():
    graph = load_sample("execute_graph")
    cut, symbols = slice_graph(graph, "allocate"), find_symbols(graph)
    parted = [("allocate", 0), ("infer_shape", 0), ("split_tensor", 1)]
    assert cut.parted_symbols() == {symbols.endpoint(name, "out", port).encode() for name, port in parted}
