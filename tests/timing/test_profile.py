import csv
import json
import statistics
import zipfile
from pathlib import Path

import numpy
import onnxruntime
import pytest

from graphtools import FormatError, Graph, GraphToolsError, Node, Port, load, save
from graphtools.formats.data.profiles import read_profile
from graphtools.timing import profile_graph
from tests.bisection.models import model_of, network, saved
from tests.corpus import CORPUS, needs_corpus

ORIGINS = "_datadump_original_op_names"


def line_of(*nodes):
    """Each node reads the one before."""
    made = [Node("x", "Data")]
    for name, kind, attrs in nodes:
        made.append(Node(name, kind, (Port(made[-1].name),), attrs=attrs))
    return Graph("g", (*made, Node("out", "NetOutput", (Port(made[-1].name),))))


SOURCE = line_of(*((name, "Op", {}) for name in ("a/conv", "a/bn", "a/relu", "b/pool", "b/Noise")))
COMPILED = line_of(
    ("trans_Cast_0", "Cast", {ORIGINS: []}),
    ("a/conva/relu", "Conv2D", {ORIGINS: ["a/relu", "a/conv", "a/bn", "a/conv"]}),
    ("b/pool", "Pooling", {}),
    ("PartitionedCall_b/Noise_random_1", "Random", {}),
    ("PartitionedCall_b/Noise_mul_2", "Mul", {}),
)
DURATIONS = dict(zip((node.name for node in COMPILED.nodes[1:]), (10.5, 40.25, 30, 4, 6), strict=False))


def summary(path, durations=DURATIONS, start=0):
    """Three iterations, of which the first is ten times as slow."""
    rows = [["Model ID", "Op Name", "OP Type", "Task Start Time(us)", "Task Duration(us)"]]
    for factor in (10, 1, 1):
        for name, duration in durations.items():
            rows.append([1, name, "Any", f"{1780295077844859 + start + len(rows)}.030\t", f"{duration * factor:.3f}"])
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def test_time_is_laid_on_the_source_model_through_origins(tmp_path):
    report = profile_graph(SOURCE, summary(tmp_path / "p.csv"), compiled=COMPILED)
    assert [(each.names, each.times_run, each.median_us, each.total_us) for each in report.nodes] == [
        (("a/conv", "a/bn", "a/relu"), 3, 40.25, 483),
        (("b/pool",), 3, 30, 360),
        (("b/Noise",), 3, 10, 120),
    ]
    assert [(each.names, each.total_us) for each in report.unmatched] == [(("trans_Cast_0",), 126)]
    assert report.unmatched_share == pytest.approx(126 / 1089)
    assert [each[:2] for each in report.by_name_scope] == [("a", 120.75), ("b", 120)]
    assert report.times_us() == {"a/relu": 40.25, "b/pool": 30, "b/Noise": 10}


def test_a_profile_of_another_graph_is_called_that(tmp_path):
    report = profile_graph(SOURCE, summary(tmp_path / "p.csv"))
    assert "another graph: 1 of its 5 names" in report.summary
    with pytest.raises(GraphToolsError, match="another graph"):
        report.times_us()
    stranger = line_of(("q", "Op", {}))
    assert "compiled from another" in profile_graph(stranger, tmp_path / "p.csv", compiled=COMPILED).summary


def test_the_owner_of_a_subgraph_has_its_time(tmp_path):
    call = Node("call", "PartitionedCall", subgraphs=(Graph("body", COMPILED.nodes),))
    report = profile_graph(Graph("root", (call,)), summary(tmp_path / "p.csv"))
    assert (report.times_us(), report.times_us("body")) == ({"call": sum(DURATIONS.values())}, DURATIONS)


def test_a_total_that_a_spreadsheet_added_is_no_kernel(tmp_path):
    file = summary(tmp_path / "op_summary_1.csv")
    whole = 12 * sum(DURATIONS.values())
    file.write_text(f"{file.read_text()}Total,,,,{whole}\n")
    report = profile_graph(COMPILED, file)
    assert (sum(each.total_us for each in report.nodes), report.unmatched) == (whole, ())
    assert "total of the others" in report.notes[0]


def test_a_folder_gives_each_row_of_a_split_summary_once(tmp_path):
    output = tmp_path / "PROF_1" / "mindstudio_profiler_output"
    for name, start in (("slice_0_1", 0), ("slice_1_1", 100), ("slice_0_2", 0)):
        summary(output / f"op_summary_{name}.csv", start=start)
    with zipfile.ZipFile(tmp_path / "p.zip", "w") as archive:
        for file in output.iterdir():
            archive.write(file, file.name)
    for place in (tmp_path / "PROF_1", tmp_path / "p.zip"):
        assert {kernel.times_run for kernel in read_profile(place).kernels} == {6}
    summary(tmp_path / "PROF_2" / "op_summary_3.csv")
    with pytest.raises(FormatError, match="several runs or devices"):
        read_profile(tmp_path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Op Name,Task Duration(us)\na,fast\n", "line 2: task_duration_us is 'fast'"),
        ("Op Name,Task Duration(us)\na,N/A\n", "no row has a duration"),
        ("Op Name,Task Type\na,b\n", "no column 'task_duration_us'"),
        ("Op Name;Task Duration(us)\na;6.700\n", "thousands or a fraction"),
        ('[{"name": "x"}]', "times no node"),
        ("", "no header row"),
    ],
)
def test_a_bad_profile_is_refused_with_its_place_and_cause(tmp_path, text, cause):
    (tmp_path / "p.csv").write_text(text)
    with pytest.raises(FormatError, match=rf"p\.csv: .*{cause}"):
        read_profile(tmp_path / "p.csv")


@needs_corpus
@pytest.mark.parametrize("file", ["kernel_details_torch_npu.csv", "op_summary_eager_blocknum_20260601142441.csv"])
@pytest.mark.parametrize("is_saved_again", [False, True])
def test_real_profiles_add_up_to_msprofs_own_statistic(tmp_path, file, is_saved_again):
    path, statistic = CORPUS / "profiles" / file, CORPUS / "profiles" / "op_statistic_20260601142441.csv"
    if is_saved_again:
        rows = [[cell.strip().replace(".", ",") for cell in row] for row in csv.reader(path.read_text().splitlines())]
        with (path := tmp_path / "PROFILE.CSV").open("w", encoding="utf-8-sig", newline="") as text:
            csv.writer(text, delimiter=";").writerows([*rows, [""] * 9])
    report = profile_graph(SOURCE, path)
    assert "eager run" in report.summary
    found = [(each.type, each.times_run, round(each.total_us, 3)) for each in report.unmatched]
    stated = csv.DictReader(statistic.read_text().splitlines())
    assert found == [(row["OP Type"], int(row["Count"]), float(row["Total Time(us)"])) for row in stated]
    assert [(each.type, each.times_run, each.total_us) for each in profile_graph(SOURCE, statistic).unmatched] == found


def traced(path, feeds, level):
    options = onnxruntime.SessionOptions()
    options.enable_profiling, options.profile_file_prefix = True, str(path.with_suffix(""))
    options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, level)
    session = onnxruntime.InferenceSession(path, options)
    for _ in range(3):
        session.run(None, feeds)
    return Path(session.end_profiling())


def dense(is_named=True):
    weights = {"w": numpy.ones((4, 4), "float32"), "bias": numpy.ones(4, "float32")}
    model = model_of(
        "k = Constant <value = float {2}> () a = MatMul(x, w) b = Add(a, bias) c = Relu(b) y = Pow(k, c)", **weights
    )
    for node in () if is_named else model.graph.node:
        node.name = ""
    return model


X = {"x": numpy.ones((2, 4), "float32")}


@pytest.mark.parametrize("is_named", [True, False])
def test_onnxruntimes_trace_gives_the_figures_that_it_holds(tmp_path, is_named):
    graph = load(path := saved(dense(is_named), tmp_path / "m.onnx"))
    trace = traced(path, X, "ORT_DISABLE_ALL")
    events = [event for event in json.loads(trace.read_text()) if event["name"].endswith("_kernel_time")]
    report = profile_graph(graph, trace)
    assert (len(report.nodes), report.unmatched, report.runs) == (4, (), 3)
    for each in report.nodes:
        durations = [event["dur"] for event in events if event["args"]["op_name"] == graph.node(each.names[0]).type]
        assert (each.median_us, each.total_us) == (statistics.median(durations), sum(durations))


def test_what_onnxruntime_fused_is_one_row_of_the_models_nodes(tmp_path):
    graph = load(path := saved(dense(), tmp_path / "m.onnx"))
    for report in (profile_graph(graph, traced(path, X, "ORT_ENABLE_ALL")), profile_graph(graph, runs=3)):
        assert {each.names: each.times_run for each in report.nodes} == {("A", "B", "C"): 3, ("Y",): 3}
    other = load(saved(model_of("a = Neg(x) b = Abs(a) c = Exp(b) y = Sin(c)"), tmp_path / "other.onnx"))
    assert "another graph" in profile_graph(other, traced(path, X, "ORT_DISABLE_ALL")).summary


def test_the_nodes_in_a_branch_do_not_count_twice(tmp_path):
    branches = (
        "then_branch = t () => (float[n, 4] p) { p = Neg(x) }, else_branch = e () => (float[n, 4] q) { q = Abs(x) }"
    )
    model = model_of(f"y = If <{branches}> (c)", "(float[n, 4] x, bool c) => (float[n, 4] y)")
    report = profile_graph(load(saved(model, tmp_path / "m.onnx")), runs=2)
    assert ([each.names for each in report.nodes], report.unmatched) == ([("Y",)], ())


def test_the_commands(cli, tmp_path):
    save(SOURCE, source := tmp_path / "source.json")
    save(COMPILED, compiled := tmp_path / "compiled.json")
    profile = summary(tmp_path / "p.csv")
    done = cli("profile", source, "--from", profile, "--compiled", compiled, "--json", "--csv", tmp_path / "t.csv")
    assert sum(each["share"] for each in done.json["nodes"] + done.json["unmatched"]) == pytest.approx(1)
    assert (tmp_path / "t.csv").read_text().splitlines()[1].startswith("a/conv + a/bn + a/relu,Conv2D,3,40.25,483")
    assert "trans_Cast_0" in cli("profile", source, "--from", profile, "--compiled", compiled).out
    assert "only an ONNX model can be run" in cli("profile", source).err
    assert cli("profile", source, "--from", profile, "--csv", profile).code == 2

    chain = cli("chain", source, "--parts", 2, "--profile", profile, "--compiled", compiled, "--json")
    assert [piece["time_us"] for piece in chain.json["pieces"]] == [40.25, 40]
    assert "11.6%" in chain.err
    assert cli("chain", source, "--parts", 2, "--profile", profile).code == 2
    assert "µs" in cli("chain", saved(network(), tmp_path / "m.onnx"), "--parts", 2, "--profile").out


def test_by_medians_one_slow_run_does_not_top_the_list(tmp_path):
    (file := tmp_path / "p.csv").write_text(
        "Op Name,Task Duration(us)\n" + "a/bn,1\nb/pool,9\n" * 2 + "a/bn,98\nb/pool,9\n"
    )
    report = profile_graph(SOURCE, file)
    assert [(each["names"], each["total_us"]) for each in report.to_json()["nodes"]] == [
        (["b/pool"], 27),
        (["a/bn"], 100),
    ]
    assert "'b/pool', with 90.0% of the 10 µs" in report.summary
    assert report.by_name_scope == [("b", 27, 0.9), ("a", 3, 0.1)]
