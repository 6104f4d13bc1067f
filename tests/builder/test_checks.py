import pytest

from graphtools import Descriptor, check_graph, load, load_sample, save, slice_graph
from graphtools.builder import GraphBuilder
from graphtools.builder.checks import atb_findings


def builder_of(steps, inputs="x", outputs="y", name="g", **descriptors):
    builder = GraphBuilder(name).set_input_output(inputs.split(), outputs.split(), descriptors)
    for step in steps:
        read, written = step.split(">")
        builder.add_operation("Op", read.split(), written.split())
    return builder


def verdicts(graph):
    return [(finding.rule, finding.severity, finding.node) for finding in check_graph(graph)]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (["x > y", "y > h", "h > y"], [("atb-overwrite", "warning", "Op_2")]),
        (["x > h", "h > h", "h > y"], [("atb-in-place", "warning", "Op_1")]),
        (["x > y", "x > x"], [("atb-in-place", "warning", "Op_1"), ("atb-never-read", "warning", "Op_1")]),
        (["> x", "x > y"], [("atb-overwrite", "warning", "Op_0")]),
        (["> y"], [("atb-never-read", "warning", "x")]),
        (["x > y h"], [("atb-never-read", "warning", "Op_0")]),
        (["x h > y"], [("atb-read-before-write", "error", "Op_0")]),
        (["x > "], [("atb-never-written", "error", "NetOutput")]),
    ],
)
def test_rules_hold_before_and_after_saving(tmp_path, steps, expected):
    graph = builder_of(steps).build(strict=False)
    save(graph, tmp_path / "g.json")
    assert verdicts(graph) == expected
    assert check_graph(load(tmp_path / "g.json")) == check_graph(graph)


@pytest.mark.parametrize(
    ("name", "passes"), [("a" * 128, True), ("a" * 129, False), ("a-b", False), ("é", False), ("a\n", False)]
)
def test_the_name_limit_is_a_finding(name, passes):
    assert verdicts(builder_of(["x > y"], name=name).build()) == ([] if passes else [("atb-name", "error", None)])


@pytest.mark.parametrize("excess", [0, 1])
@pytest.mark.parametrize("kind", ["inputs", "outputs", "internal tensors", "operations"])
def test_size_limits_are_findings(kind, excess):
    many = " ".join(f"t{number}" for number in range(256 + excess))
    builder = {
        "inputs": lambda: builder_of([f"{many} > y"], inputs=many),
        "outputs": lambda: builder_of([f"x > {many}"], outputs=many),
        "internal tensors": lambda: builder_of([f"x > {many}", f"{many} > y"]),
        "operations": lambda: builder_of(["x > y"] + ["y >"] * (1023 + excess)),
    }[kind]()
    findings = check_graph(builder.build())
    assert [(finding.rule, kind in finding.message) for finding in findings] == [("atb-limit", True)] * excess


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ((), [("atb-rank", "error", "x")]),
        ((1,) * 8, []),
        ((1,) * 9, [("atb-rank", "error", "x")]),
        ((4, 0), [("atb-size", "warning", "x")]),
        ((-1, "batch"), []),
        ((2**36,), []),
        ((2**36 + 1,), [("atb-size", "error", "x")]),
    ],
)
def test_input_shapes(shape, expected):
    assert verdicts(builder_of(["x > y"], x=Descriptor(dtype="float32", shape=shape)).build()) == expected


def test_an_in_place_write_that_changes_its_tensor_says_so():
    builder = builder_of([], x=Descriptor(dtype="float32", shape=(4,)))
    builder.add_operation("Cast", ["x"], ["x"], descriptors={"x": Descriptor(dtype="int8", shape=(4,))})
    (finding,) = check_graph(builder.add_operation("Op", ["x"], ["y"]).build())
    assert finding.message == "'Cast_0' writes 'x' in place, and changes it from float32[4] to int8[4]."


def test_a_finding_in_a_nested_graph_names_that_graph():
    inner = builder_of(["> y"], name="inner").build()
    (finding,) = check_graph(builder_of([]).add_operation(inner, ["x"], ["y"]).build())
    assert (finding.graph, finding.message) == ("inner", "In subgraph 'inner': Inputs never read: 'x'.")


def test_halves_are_not_blamed_for_what_the_other_half_does():
    cut = slice_graph(builder_of(["x > h", "h x > k", "k > y"]).build(), "Op_0")
    assert (verdicts(cut.sliced), verdicts(cut.remaining)) == ([], [])


def test_other_graphs_are_left_alone():
    assert atb_findings(load_sample("control_flow")) == []


def test_a_finding_inside_a_subgraph_says_which():
    messages = [finding.message for finding in check_graph(load_sample("atb_decoder"))]
    assert messages == [
        "'residual' writes 'hidden' in place.",
        "In subgraph 'attention': 'store' writes 'cache' in place.",
    ]


def test_a_view_that_hides_a_tensor_is_warned_of():
    builder = GraphBuilder().set_input_output(["x"], ["y"]).add_operation("A", ["x"], ["h"])
    graph = builder.reshape("x", "-1", "h").add_operation("B", ["h"], ["y"]).build()
    assert "atb-view-name" in [finding.rule for finding in check_graph(graph)]
