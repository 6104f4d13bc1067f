import pytest

from graphtools import Descriptor, Graph, Node, Port, check_graph, find_symbols, load, load_sample, save, slice_graph
from graphtools.builder import BuildError, GraphBuilder, list_tensors
from graphtools.model import scopes
from graphtools.model.ports import VIEW_OF
from graphtools.vocabulary import ops


def tensor(*shape, dtype="float16"):
    return Descriptor(dtype=dtype, shape=shape)


def start(inputs="x", outputs="y", name="g", **descriptors):
    return GraphBuilder(name).set_input_output(inputs.split(), outputs.split(), descriptors)


def lines(graph):
    return [str(node) for node in graph.nodes if node.type != "Data"]


def test_ids_are_inputs_then_outputs_then_internals_by_first_mention():
    builder = GraphBuilder().add_operation("A", ["x"], ["late", "early"]).reshape("early", "-1", "view")
    builder.add_operation("B", ["view", "late"], ["y"]).set_input_output(["w", "x"], ["y"])
    assert [builder.tensor_id(name) for name in ("w", "x", "y", "late", "early", "view")] == [0, 1, 2, 3, 4, 4]
    last = list_tensors(builder.build())[4]
    assert (last.name, last.kind, list(last.views), last.writers, last.readers) == (
        ("early", "internal", ["view"], ["A_0"], ["B_1"])
    )
    with pytest.raises(BuildError, match=r"no tensor is named 'erly'. Did you mean 'early'"):
        builder.tensor_id("erly")


def test_an_empty_name_becomes_atbs_default():
    assert GraphBuilder().build().name == "GraphOperation"


def test_a_view_shows_on_its_consumer_only_and_is_no_mismatch():
    builder = start(x=tensor(2, 3, 4)).reshape("x", lambda shape: [shape[0] * shape[1], shape[2]], "flat")
    graph = builder.add_operation("Add", ["flat", "x"], ["y"], name="add", attrs={"axis": 1}).build()
    add = graph.node("add")
    assert [node.name for node in graph.nodes] == ["x", "add", "NetOutput"]
    assert [(each.shape, each.attrs.get(VIEW_OF)) for each in add.input_descs] == [((6, 4), "x"), ((2, 3, 4), None)]
    assert (add.inputs, add.attrs) == ((Port("x"), Port("x")), {"axis": 1})
    assert check_graph(graph) == ()


def test_a_view_of_a_view_is_composed():
    builder = start(x=tensor(2, 3, 4)).reshape("x", "d0*d1, d2", "flat").reshape("flat", lambda s: s[::-1], "turned")
    assert builder.add_operation("A", ["turned"], ["y"]).build().node("A_0").input_desc(0).shape == (4, 6)


def test_a_view_follows_the_version_that_it_reads():
    builder = start(outputs="y z").reshape("h", "-1", "flat")
    for size, output in ((3, "y"), (5, "z")):
        builder.add_operation("Make", ["x"], ["h"], descriptors={"h": tensor(2, size)})
        builder.add_operation("Use", ["flat"], [output], name=f"use_{output}")
    graph = builder.build()
    assert [graph.node(name).input_desc(0).shape for name in ("use_y", "use_z")] == [(6,), (10,)]


@pytest.mark.parametrize(
    ("source", "handler", "shape"),
    [
        ((2, 3, 4), "0, -1", (2, 12)),
        ((2, 3, 4), "[shape[0] * shape[2], 0]", (8, 3)),
        ((2, 3, 4), "2×D1, 2, d0", (6, 2, 2)),
        ((2, 3, 4), lambda shape: (-1, 8), (3, 8)),
        (("batch", 3, 4), "0, d1*d2", ("batch", 12)),
        (("batch", 3, 4), "d0*d1, -1", (-1, 4)),
        ((-1, 3, 4), lambda shape: [shape[0] * shape[1], 4], None),
        (("batch", 3), lambda shape: [shape[0] * shape[1]], None),
        (None, "0, -1", None),
    ],
)
def test_view_shapes(source, handler, shape):
    builder = start(x=Descriptor(shape=source)).reshape("x", handler, "v").add_operation("A", ["v"], ["y"])
    assert builder.build().node("A_0").input_desc(0).shape == shape


@pytest.mark.parametrize("reader", ["v", "x"])
@pytest.mark.parametrize(
    ("handler", "message"),
    [
        (lambda shape: [5, 5], "view 'v' of 'x': .* changes the element count, 24 to 25"),
        ("5, -1", "no size for the -1"),
        ("d3", "uses d3, but the source has rank 3"),
        (lambda shape: [shape[7]], "handler failed on .*IndexError"),
        (lambda shape: [24 / 2, 2], "handler failed"),
        (lambda shape: [-4, -6], "is not a shape"),
        ("-1, -1", "at most one -1"),
        ("__import__('os').getpid()", "is not a dimension of a target shape"),
        ("2**64", "is not a dimension of a target shape"),
        ([6, 4], "needs a function"),
    ],
)
def test_a_wrong_reshape_is_refused_whether_read_or_not(handler, message, reader):
    with pytest.raises(BuildError, match=message):
        start(x=tensor(2, 3, 4)).reshape("x", handler, "v").add_operation("A", [reader], ["y"]).build()


def test_writing_to_a_view_writes_its_tensor():
    builder = start().reshape("x", "-1", "v").add_operation("Scale", ["v"], ["v"]).add_operation("A", ["x"], ["y"])
    assert lines(builder.build())[:2] == ["Scale_0 = Scale(x:0)", "A_1 = A(Scale_0:0)"]


def test_writes_make_versions_and_wait_for_earlier_uses():
    builder = start("x k", "y z")
    builder.add_operation("Read", ["x"], ["y"], name="old")
    builder.add_operation("Add", ["x", "k"], ["x"], name="bump")
    builder.add_operation("Copy", ["k"], ["x"], name="reset")
    graph = builder.add_operation("Add", ["x", "y"], ["z"], name="new").build()
    assert lines(graph) == [
        "old = Read(x:0)",
        "bump = Add(x:0, k:0, ^old)",
        "reset = Copy(k:0, ^bump)",
        "new = Add(reset:0, old:0)",
        "NetOutput = NetOutput(old:0, new:0)",
    ]
    assert [graph.node(name).outputs[0].attrs["_tensor_version"] for name in ("x", "bump", "reset")] == [0, 1, 2]
    assert "buffer-parted" in [warning.rule for warning in slice_graph(graph, "old").warnings]


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([("A", "x", "hidden"), ("B", "hiden", "y")], "'B_1' reads 'hiden', .* Did you mean 'hidden'"),
        ([("A", "flta", "y")], "reads 'flta', .* Did you mean 'flat'"),
        ([("A", "nothing_alike", "y")], "Known tensors: 'x', 'y', 'flat'"),
        ([("A", "h", "y"), ("B", "x", "h")], "'A_0' reads 'h', before 'B_1' writes it"),
        ([("A", "y", "y")], "'A_0' reads 'y', before"),
        ([("A", "x", "yy")], "Output 'y' is never written. Did you mean 'yy'"),
        ([("", "x", "y")], "has no operation"),
        ([(None, "x", "y")], "has no operation"),
        ([("NetOutput", "x", "y")], "marks a graph's border"),
    ],
)
def test_what_atb_calls_an_error_is_refused(steps, message):
    builder = start().reshape("x", "-1", "flat")
    for operation, read, written in steps:
        builder.add_operation(operation, [read], [written])
    with pytest.raises(BuildError, match=message):
        builder.build()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: start("x x"), "repeat: 'x'"),
        (lambda: start("x", "x"), "repeat: 'x'"),
        (lambda: start().reshape("x", "-1", "y"), "name of an input or output"),
        (lambda: GraphBuilder().reshape("x", "-1", "y").set_input_output(["x"], ["y"]), "name of an input or output"),
        (lambda: start().add_operation("A", [], [], name="a").add_operation("B", [], [], name="a"), "two operations"),
        (lambda: start().add_operation(start(), ["x"], ["y"]), "not a GraphBuilder"),
        (lambda: start().add_operation("A", [0], ["y"]), "a tensor's name is a string"),
        (lambda: start(xx=tensor(1)), "'xx' has a descriptor, .* Did you mean 'x'"),
        (lambda: start(x=[1, 2]), "must be a Descriptor"),
        (lambda: start().add_operation("A", ["x"], ["y"]).reshape("xx", "-1", "v").build(), "'xx' is never written"),
    ],
)
def test_misuse_is_named(call, message):
    with pytest.raises(BuildError, match=message):
        call()


def test_node_names_never_clash_with_tensor_names():
    graph = start("x NetOutput").add_operation("A", ["x", "NetOutput"], ["y"], name="x").build()
    assert lines(graph) == ["x = A(x_1:0, NetOutput:0)", "NetOutput_1 = NetOutput(x:0)"]


def cache_writer():
    builder = start("new cache", "out", "store").add_operation("Scatter", ["cache", "new"], ["cache"])
    return builder.add_operation("Attend", ["cache"], ["out"]).build()


def test_symbols_pass_through_a_nested_graph():
    inner = start("a b", "c", "inner").add_operation("Sub", ["b", "a"], ["c"], descriptors={"c": tensor(4)}).build()
    graph = start("p q").add_operation(inner, ["q", "p"], ["y"], name="call").build()
    body = graph.node("call").subgraphs[0]
    assert [body.node(name).attrs[ops.PARENT_INDEX] for name in "ab"] == [0, 1]
    assert ops.PARENT_INDEX not in inner.node("a").attrs
    assert graph.node("call").outputs[0].shape == (4,)
    outputs = [
        {(end["node"], end["index"]) for end in symbol["endpoints"] if end["direction"] == "out"}
        for symbol in find_symbols(graph).to_json()["symbols"]
    ]
    assert sorted(map(sorted, outputs)) == [[("Sub_0", 0), ("call", 0)], [("a", 0), ("q", 0)], [("b", 0), ("p", 0)]]


@pytest.mark.parametrize("from_file", [False, True])
def test_a_write_inside_a_nested_graph_is_a_write_of_its_caller(tmp_path, from_file):
    save(cache_writer(), tmp_path / "inner.json")
    builder = start("x kv", "y before after").add_operation("Read", ["kv"], ["before"], name="old")
    builder.add_operation(load(tmp_path / "inner.json") if from_file else cache_writer(), ["x", "kv"], ["y"])
    graph = builder.add_operation("Read", ["kv"], ["after"], name="new").build()
    assert lines(graph)[1:3] == ["store_1 = GraphOperation(x:0, kv:0, ^old)", "new = Read(store_1:1)"]
    results = graph.node("store_1").subgraphs[0].nodes[-1]
    assert str(results) == "NetOutput = NetOutput(Attend_1:0, Scatter_0:0)"
    assert [each.attrs[ops.PARENT_INDEX] for each in results.input_descs] == [0, 1]


def test_a_nested_graph_needs_its_number_of_ports():
    with pytest.raises(BuildError, match="number of inputs of 'store_0' is 1, but its operation has 2"):
        start().add_operation(cache_writer(), ["x"], ["y"]).build()


def test_a_nested_graph_described_for_other_inputs_gives_no_shapes():
    inner = start(x=tensor(4), y=tensor(4)).add_operation("Relu", ["x"], ["y"]).build()
    graph = start(name="outer", x=tensor(9)).add_operation(inner, ["x"], ["y"]).build()
    assert graph.node("g_0").outputs[0].shape is None
    assert [finding.rule for finding in check_graph(graph)] == ["descriptor-mismatch"]


def test_any_graph_can_be_nested():
    other = load_sample("control_flow")
    graph = start("x flag").add_operation(other, ["x", "flag"], ["y"]).build()
    body = graph.node("control_flow_0").subgraphs[0]
    assert lines(body) == lines(other)
    assert body.node("flag").attrs[ops.PARENT_INDEX] == 1
    assert body.node("result").input_desc(0).attrs[ops.PARENT_INDEX] == 0
    source = Graph("source", (Node("c", "Const"), Node("out", "NetOutput", (Port("c"),))))
    assert check_graph(start("").add_operation(source, [], ["y"]).build()) == ()


@pytest.mark.parametrize("ending", [".json", ".txt"])
def test_a_graph_nested_twice_is_saved_whole(tmp_path, ending):
    builder = start("x kv").add_operation(cache_writer(), ["x", "kv"], ["h"])
    graph = builder.add_operation(cache_writer(), ["h", "kv"], ["y"]).build()
    save(graph, tmp_path / f"g{ending}")
    again = load(tmp_path / f"g{ending}")
    assert [lines(scope.graph) for scope in scopes(again)] == [lines(scope.graph) for scope in scopes(graph)]


def test_an_operation_named_by_a_number_is_refused():
    with pytest.raises(BuildError, match="name is a string, not 3"):
        GraphBuilder().add_operation("Relu", ["x"], ["y"], name=3)
