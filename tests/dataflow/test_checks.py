"""Each rule, on either side of its boundary."""

import subprocess
import sys
from dataclasses import replace

import pytest

from graphtools import Descriptor, Graph, Node, Port, check_graph, load_sample
from graphtools.dataflow import expand_batches
from graphtools.dataflow.checks import dataflow_findings
from graphtools.model import NamedAttrs
from tests.dataflow.pipelines import POINTS, align, count, data, flow, pair, pipeline, single, window

CATCH = {"_enable_exception_catch": True}
SCATTER, GATHER = {"_balance_scatter": True}, {"_balance_gather": True}
INNER_TYPE, MODEL_PATH = "_dflow_inner_pp_attr_inner_type", "_dflow_model_pp_attr_model_path"
UNREAD = {
    "count": {"dim": 0, "flag": 0, "drop_remainder": False},
    "time": {"time_interval": 0, "timeout": 0, "flag": 0, "padding": False},
}


def body(name="body", inputs=1, outputs=1):
    sources = [data(f"in{number}") for number in range(inputs)]
    return Graph(name, (*sources, Node("end", "NetOutput", (Port("in0"),) * outputs)))


def running(*points, inputs=1, **fields):
    return pipeline(data("x"), flow("n", *["x"] * inputs, points=list(points), **fields))


def graph_point(name="body", **others):
    return {"name": name, "type": "GRAPH", "graphs": [name], **others}


def invoking(point, **fields):
    return running({"name": "f", "invoke_pps": {"key": point}}, **fields)


def model_point(**attrs):
    return {"name": "m", "type": "INNER", "pp_extend_attrs": attrs}


def two_callers(second):
    nodes = (
        flow(
            name, source, points=[{"name": name, "invoke_pps": {"key": graph_point(called)}}], subgraphs=(body(called),)
        )
        for name, source, called in (("m", "x", "body"), ("n", "m", second))
    )
    return pipeline(data("x"), *nodes)


def compiled(*functions, **attrs):
    """A FlowFunc with two inputs and two outputs. Each function is a name, its inputs and its outputs."""
    entries = [
        NamedAttrs(name, {"_flow_func_func_inputs_index": ins, "_flow_func_func_outputs_index": outs})
        for name, ins, outs in functions
    ]
    attrs = {"_flow_func_func_list": entries, **attrs}
    return Graph("pp", (data("x"), Node("n", "FlowFunc", (Port("x"),) * 2, attrs=attrs, outputs=(Descriptor(),) * 2)))


def marked(attrs):
    return pipeline(data("x"), flow("n", "x", attrs=attrs))


def joined(first, second, on=()):
    producers = flow("p", "x", attrs=first), flow("q", "x", attrs=second)
    return pipeline(data("x"), *producers, flow("n", "p", "q", on=on))


def nested(depth):
    graph = single({})
    for level in range(1, depth):
        point = {"name": "f", "invoke_pps": {"key": graph_point(graph.name, type="FLOW_GRAPH")}}
        graph = pipeline(data("x"), flow("n", "x", points=[point], subgraphs=(graph,)), name=f"level{level}")
    return graph


def named(name):
    return pipeline(data("x"), flow(name, "x", on=[count(2)]))


def beside(node, attrs=None, outputs=("n",)):
    return pipeline(data("x"), flow("n", "x"), node, attrs=attrs, outputs=outputs)


def stale(graph):
    node = graph.node("n")
    edited = replace(node, input_descs=(Descriptor(attrs=count(3)),))
    return replace(graph, nodes=tuple(edited if each is node else each for each in graph.nodes))


ROOM = 128 - len("__BuiltIn_CountBatch_0")
ONE = ("f", [], [])

# The rule, a graph that just keeps it, and one that just breaks it.
ERRORS = [
    ("attribute-range", single(count(1)), single(count(0))),
    ("attribute-range", single(count(4, slide_stride=0)), single(count(4, slide_stride=-1))),
    ("batch-stride", single(count(4, slide_stride=4)), single(count(4, slide_stride=5))),
    ("attribute-range", single(count(4, timeout=0)), single(count(4, timeout=-1))),
    ("attribute-range", single(count(4, timeout=4294967294)), single(count(4, timeout=4294967295))),
    ("attribute-range", single(window(1)), single(window(0))),
    ("attribute-range", single(window(-1)), single(window(-2))),
    ("attribute-range", single(window(5, dim=-1)), single(window(5, dim=-2))),
    ("batch-axis", single(window(5, dim=1)), single(window(5, dim=2))),
    ("batch-axis", expand_batches(single(window(5, dim=1))), expand_batches(single(window(5, dim=2)))),
    ("attribute-type", single(count(4)), single(count("4"))),
    ("attribute-type", single(count(1)), single(count(True))),
    ("attribute-type", single(count(2**63 - 1)), single(count(2**63))),
    ("attribute-type", pair(align(dropout=True)), pair(align(dropout=1))),
    ("batch-both-kinds", pair(on=[count(2), window(5)]), pair(on=[count(2) | window(5)])),
    ("batch-unconnected", pair(on=[{}, count(2)]), pipeline(data("a"), flow("n", "a", None, on=[{}, count(2)]))),
    ("batch-node-name", named("n" * ROOM), named("n" * (ROOM + 1))),
    ("batch-node-name", named("é" * (ROOM // 2)), named("é" * (ROOM // 2 + 1))),
    ("attribute-range", pair(align(cache=0)), pair(align(cache=-1))),
    ("attribute-range", pair(align(cache=1024)), pair(align(cache=1025))),
    ("attribute-range", pair(align(timeout=-1)), pair(align(timeout=-2))),
    ("attribute-range", pair(align(timeout=1)), pair(align(timeout=0))),
    ("attribute-range", pair(align(cache=0, timeout=1)), pair(align(cache=0, timeout=0))),
    ("attribute-range", pair(align(timeout=600000)), pair(align(timeout=600001))),
    ("align-timeout", pair({"_inputs_align_timeout": 5}), pair({"_inputs_align_max_cache_num": 0})),
    ("exception-catch", pair(CATCH | align(cache=1)), pair(CATCH | align(cache=0))),
    ("exception-catch", single({}, CATCH | align()), single(count(2), CATCH | align())),
    ("exception-catch", single(window(5), align()), single(window(5), CATCH | align())),
    ("attribute-range", marked({"_flow_attr_depth": 1}), marked({"_flow_attr_depth": 0})),
    ("attribute-range", *(single({"_flow_attr_enqueue_policy": policy}) for policy in ("OVERWRITE", "LIFO"))),
    ("dataflow-node-type", *(beside(Node("r", kind), outputs=["n", "r"]) for kind in ("RefData", "Const"))),
    ("dataflow-depth", nested(4), nested(5)),
    ("balance-both", marked(SCATTER | {"_balance_gather": False}), marked(SCATTER | GATHER)),
    ("balance-neighbours", joined(SCATTER, GATHER), joined(SCATTER, {})),
    ("balance-neighbours", joined(SCATTER, {"_balance_gather": False}), joined({}, {"_balance_gather": False})),
    ("balance-neighbours", joined(SCATTER, SCATTER, [count(2)] * 2), joined(SCATTER, SCATTER, [count(2)])),
    ("balance-neighbours", *(expand_batches(joined(mark, mark, [count(2)])) for mark in ({}, SCATTER))),
    ("process-point-missing", running({"name": "f"}), running()),
    ("process-point-unreadable", running(b"\n\1f"), running(b"\n\2f")),
    ("process-point-unreadable", running({"name": "f"}), running({"nmae": "f"})),
    ("process-point-name", running({"name": "f" * 128}), running({"name": "f" * 129})),
    ("process-point-type", running(b"\n\1f\x10\0"), running(b"\n\1f\x10\4")),
    ("process-point-type", *(running(graph_point(type=t), subgraphs=(body(),)) for t in ("GRAPH", "FLOW_GRAPH"))),
    ("process-point-graph", *(running(graph_point(), subgraphs=(body(name),)) for name in ("body", "other"))),
    ("process-point-graph", *(running(graph_point(graphs=["body"] * n), subgraphs=(body(),)) for n in (1, 0))),
    ("process-point-graph", *(running(graph_point(graphs=["body"] * n), subgraphs=(body(),)) for n in (1, 2))),
    ("process-point-graph", invoking(graph_point(), subgraphs=(body(),)), invoking(graph_point())),
    ("process-point-ports", *(running({"name": "f", "in_edges": [edge]}) for edge in ("n:0", "x:0"))),
    ("process-point-ports", *(running({"name": "f", "in_edges": e}) for e in (["n:0"], ["n:0", "n:1"]))),
    ("process-point-ports", *(running({"name": "f", "in_edges": e}) for e in (["n:0"], ["n:0", "n:0"]))),
    ("process-point-ports", *(running({"name": "f", "in_edges": ["n:0"]}, inputs=n) for n in (1, 2))),
    (
        "process-point-ports",
        *(running({"name": "f", "out_edges": ["n:0"]}, outputs=(Descriptor(),) * n) for n in (1, 2)),
    ),
    (
        "process-point-ports",
        *(running(graph_point(in_edges=["n:0"]), subgraphs=(body(inputs=n),)) for n in (1, 2)),
    ),
    (
        "process-point-ports",
        *(
            running({"name": "f", "in_edges": ["n:0"]}, graph_point(), inputs=3, subgraphs=(body(inputs=n),))
            for n in (2, 1)
        ),
    ),
    ("invoke-key", invoking(graph_point(), subgraphs=(body(),)), invoking({"name": "g"})),
    ("invoke-key", two_callers("body"), two_callers("other")),
    ("invoke-key", *(compiled(ONE, _flow_func_invoke_keys=["a", key]) for key in "ba")),
    ("function-list", compiled(ONE), compiled()),
    ("function-list", *(compiled(("f", [0], []), (name, [1], [])) for name in "gf")),
    ("function-ports", *(compiled(("f", [0], []), ("g", ins, [])) for ins in ([1], [1, 2]))),
    ("function-ports", *(compiled(("f", [0], []), ("g", ins, [])) for ins in ([1], [1, -1]))),
    ("function-ports", *(compiled(("f", [0], []), ("g", ins, [])) for ins in ([1], [0, 1]))),
    ("function-ports", *(compiled(("f", ins, []), ("g", [], [])) for ins in ([0, 1], [0]))),
    ("function-ports", *(compiled(("f", ins, []), ("g", [], [])) for ins in ([0, 1], []))),
    ("function-ports", *(compiled(("f", [0], [1]), ("g", [1], [out])) for out in (1, 2))),
    (
        "function-ports",
        *(
            running({"name": "p", "in_edges": ["n:0"], "funcs": [{"name": "f", "in_index": ins}, {"name": "g"}]})
            for ins in ([0], [0, 1])
        ),
    ),
]
WARNINGS = [
    *(
        ("attribute-unread", single(make(4, **{name: default})), single(make(4, **{name: type(default)(1)})))
        for make, kind in ((count, "count"), (window, "time"))
        for name, default in UNREAD[kind].items()
    ),
    *(
        ("attribute-unread", marked({}), marked({f"_dynamic_balanced_distribution_hcom{ending}": 0}))
        for ending in ("", "_group", "_tag", "_is_recv")
    ),
    ("attribute-unread", compiled(ONE, bin_path="a"), compiled(ONE, _flow_func_bin_path="a")),
    ("attribute-unread", compiled(ONE), compiled(("f", [7], []))),
    ("attribute-unknown", single({"_other": 4}), single({"_count_batch_size": 4})),
    ("attribute-unknown", pair({"_contains_n-mapping_node": True}), pair({"_contains_n_mapping_node": True})),
    ("attribute-unknown", marked({"_dflow_heavy_load": True}), marked({"_dflow_heavy": True})),
    ("attribute-misplaced", single(count(4)), marked(count(4))),
    ("attribute-misplaced", marked(SCATTER), pair(SCATTER)),
    ("batch-no-effect", single(count(4, padding=True, timeout=1)), single(count(4, padding=True, timeout=0))),
    ("batch-no-effect", single(window(1, drop_remainder=True)), single(window(-1, drop_remainder=True))),
    ("batch-no-effect", single({"_count_batch_timeout": 0}), single({"_count_batch_timeout": 1})),
    ("batch-node-differs", expand_batches(single(count(2))), stale(expand_batches(single(count(2))))),
    ("dataflow-pruned", beside(flow("idle", "x"), outputs=[]), beside(flow("idle", "x"))),
    ("process-point-name", running({"name": "f"}), running({})),
]
NOTES = [
    ("dataflow-pruned", beside(data("idle"), outputs=["n", "idle"]), beside(data("idle"))),
    ("dataflow-flag", pair(), pair({"_dflow_is_data_flow_graph": False})),
    ("n-mapping-forced", *(single(on, {"_contains_n-mapping_node": False}) for on in ({}, count(2)))),
    ("n-mapping-forced", *(pair({"_contains_n-mapping_node": False} | align() | each) for each in ({}, CATCH))),
    (
        "n-mapping-forced",
        *(
            replace(
                compiled(_flow_func_func_list=[{"name": "f", "_flow_func_func_stream_input": streams}]),
                attrs={"_contains_n-mapping_node": False},
            )
            for streams in (False, True)
        ),
    ),
]
CASES = [
    pytest.param(severity, *case, id=f"{case[0]}-{number}")
    for severity, cases in (("error", ERRORS), ("warning", WARNINGS), ("note", NOTES))
    for number, case in enumerate(cases)
]


def rules(graph):
    return [(finding.severity, finding.rule) for finding in dataflow_findings(graph)]


@pytest.mark.parametrize(("severity", "rule", "keeps", "breaks"), CASES)
def test_rule_at_its_boundary(severity, rule, keeps, breaks):
    assert rules(keeps) == []
    assert rules(breaks) == [(severity, rule)]


@pytest.mark.parametrize(
    ("attrs", "expected"),
    [
        ({INNER_TYPE: "_MODEL_PP", MODEL_PATH: "m.om"}, ("note", "process-point-inner")),
        ({INNER_TYPE: "_MODEL_PP"}, ("error", "process-point-inner")),
        ({MODEL_PATH: "m.om"}, ("error", "process-point-inner")),
        ({INNER_TYPE: "_OTHER_PP"}, ("error", "attribute-range")),
    ],
)
def test_inner_process_point(attrs, expected):
    assert rules(invoking(model_point(**attrs))) == [expected]


def test_finding_names_its_node_and_port():
    (finding,) = check_graph(pair(on=[count(2), count(0)]))
    assert (finding.graph, finding.node, finding.port) == ("g", "n", 1)
    assert finding.message == "Input 1 of 'n' has _count_batch_batch_size = 0. It must be 1 or more."


def test_pruned_input_may_be_batched_beside_exception_catching():
    graph = beside(flow("idle", "x", on=[count(2)]), CATCH | align())
    assert rules(graph) == [("warning", "dataflow-pruned")]


def test_outputs_listed_beside_the_nodes_count_for_pruning():
    graph = replace(beside(flow("idle", "x"), outputs=[]), extras={"ge.output": ["n:0"]})
    assert [finding.node for finding in dataflow_findings(graph)] == ["idle"]


def test_batch_node_name_is_taken():
    graph = pipeline(
        data("x"), data("n__BuiltIn_CountBatch_0"), flow("n", "x", "n__BuiltIn_CountBatch_0", on=[count(2)])
    )
    assert rules(graph) == [("error", "batch-node-name")]


@pytest.mark.parametrize(
    "value",
    [
        3,
        "text",
        [3],
        [None],
        [NamedAttrs("f")],
        [{"name": b"f"}],
        [{"funcs": [{"in_index": [-1]}]}],
        [{"type": "LOOP"}],
    ],
)
def test_malformed_process_points_are_findings(value):
    assert rules(marked({POINTS: value})) == [("error", "process-point-unreadable")]


def test_samples():
    assert check_graph(load_sample("dataflow_pipeline")) == ()
    assert {(finding.rule, finding.node) for finding in check_graph(load_sample("dataflow_broken"))} >= {
        ("attribute-range", None),
        ("balance-neighbours", "fuse"),
        ("batch-stride", "detect"),
        ("attribute-unread", "clip"),
        ("dataflow-pruned", "preview"),
    }


def test_other_graphs_do_not_load_the_rules():
    program = (
        "import sys, graphtools; graphtools.check_graph(graphtools.load_sample('residual_network'));"
        " print([name for name in sys.modules if 'dataflow.rules' in name or 'simulation' in name])"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "[]\n"
