import shutil
import weakref

import pytest

from graphtools import load, save
from graphtools.changes import history, read_history
from tests.sketch import graph_of, op


def stage(*nodes, **attrs):
    return graph_of(op("x", "Data", index=0), *nodes, op("out", "NetOutput", nodes[-1].name), attrs=attrs)


def fused(name, source, *originals, **attrs):
    return op(name, "Conv", source, _datadump_original_op_names=list(originals), **attrs)


STAGES = {
    "PreRunBegin": stage(
        op("conv", "Conv", "x"), op("bn", "BatchNorm", "conv"), op("relu", "Relu", "bn"), op("drop", "Dropout", "relu")
    ),
    "AfterInfershape": stage(op("conv", "Conv", "x"), op("bn", "BatchNorm", "conv"), op("relu", "Relu", "bn")),
    "Graph_FeGraphFusionAfter": stage(fused("conv", "x", "conv", "bn", pass_name="ConvBn"), op("relu", "Relu", "conv")),
    "partition0_rank1_new_sub_graph1": graph_of(op("in", "PlaceHolder"), op("end", "End", "in")),
    "Build": stage(op("t", "TransData", "x"), fused("convrelu", "t", "conv", "bn", "relu", pass_name_ub="ConvRelu")),
    "ExeGraphAfterLowering": stage(op("launch", "LaunchKernel", "x")),
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    for number, (name, graph) in enumerate(STAGES.items()):
        save(graph, folder / f"ge_proto_{2 * number:05}_graph_1_{name}.txt")
    save(stage(op("other", "Exp", "x")), folder / "ge_proto_00001_graph_2_PreRunBegin.txt")
    save(stage(op("single", "Exp", "x")), folder / "ge_proto_00003_aclop_graph_7_Build.txt")
    (folder / "ge_proto_00005_graph_1_Broken.txt").write_text('graph { op { name: "x')
    return folder


def test_stages_keep_graphs_apart_and_say_what_they_pass_over(cli, run):
    shown = cli("history", run, "--json")
    counts = [[each[key] for key in ("dump", "removed", "added", "fused")] for each in shown.json["stages"]]
    assert (shown.code, counts) == (0, [[0, 0, 0, 0], [2, 1, 0, 0], [4, 0, 0, 1], [8, 0, 1, 1]])
    for said in ("Broken.txt", "a fragment", "an execution graph", "of graph 2", "single-operator"):
        assert said in shown.err
    assert [each["dump"] for each in cli("history", run, "--graph-id", 2, "--json").json["stages"]] == [1]
    assert "graph ids here are 1, 2, 7" in cli("history", run, "--graph-id", 9).err


@pytest.mark.parametrize(
    ("node", "events"),
    [
        ("bn", [(4, "fused", ["conv"], ["ConvBn"]), (8, "fused", ["convrelu"], ["ConvRelu"])]),
        ("convrelu", [(4, "fused", ["conv"], ["ConvBn"]), (8, "fused", ["convrelu"], ["ConvRelu"])]),
        ("relu", [(8, "fused", ["convrelu"], ["ConvRelu"])]),
        ("drop", [(2, "removed", [], [])]),
        ("t", [(8, "added", ["t"], [])]),
        ("x", []),
    ],
)
def test_a_life_runs_forwards_and_backwards(cli, run, node, events):
    told = cli("history", run, "--node", node, "--json").json["events"]
    assert [(each["dump"], each["event"], each["after"], each["passes"]) for each in told] == events


def test_an_unknown_node_gets_the_nearest_name(cli, run):
    refused = cli("history", run, "--node", "convrel")
    assert (refused.code, "'convrelu'" in refused.err) == (2, True)


def test_an_original_is_found_when_the_first_dump_has_fused_it(run, tmp_path):
    for file in [*run.glob("*Fusion*"), *run.glob("*1_Build*")]:
        shutil.copy(file, tmp_path)
    assert [event.change.kind for event in read_history(tmp_path).life("bn")] == ["fused"]


def test_graph_ids_inside_the_files_are_kept_apart_too(tmp_path):
    for number, graph_id in enumerate((3, 4, 3)):
        save(stage(op("n", "Exp", "x"), _session_graph_id=f"0_{graph_id}"), tmp_path / f"ge_proto_{number}_Build.txt")
    assert [dump.number for dump in read_history(tmp_path).dumps] == [0, 2]
    assert [dump.number for dump in read_history(tmp_path, graph_id=4).dumps] == [1]
    assert read_history(tmp_path).graph_ids == (3, 4)


@pytest.mark.parametrize(
    ("name", "graph", "followed", "said"),
    [
        ("PreRunBegin", STAGES["PreRunBegin"], [0, 1], "2 files: of a later compile, which begins at dump 2"),
        ("Empty", graph_of(), [0, 1, 3], "without nodes"),
        ("Init", graph_of(op("v", "Variable")), [0, 1, 3], "of another graph, with no node of dump 1"),
    ],
)
def test_a_dump_that_is_no_next_stage_makes_up_no_events(name, graph, followed, said, tmp_path):
    run = [("PreRunBegin", STAGES["PreRunBegin"]), ("Build", STAGES["Build"]), (name, graph), ("End", STAGES["Build"])]
    for number, (title, each) in enumerate(run):
        save(each, tmp_path / f"ge_proto_{number}_graph_1_{title}.txt")
    found = read_history(tmp_path)
    assert [dump.number for dump in found.dumps] == followed
    assert said in found.notes[0]
    assert [event.change.kind for event in found.life("bn")] == ["fused"]


def test_other_files_go_in_the_order_of_their_names(tmp_path):
    for number in (10, 9):
        save(stage(op("n", f"Op{number}", "x")), tmp_path / f"step{number}.json")
    assert read_history(tmp_path).differences[1].changes[0].summary == "type: Op9 → Op10"


def test_each_dump_is_read_once_and_two_are_held(run, monkeypatch):
    read, held, shares = [], weakref.WeakSet(), []

    def counted(folder, member):
        assert len(held) <= 1
        read.append(member)
        held.add(graph := load(folder, member=member))
        return graph

    monkeypatch.setattr(history, "load", counted)
    read_history(run, progress=lambda share, _: shares.append(share)).life("bn")
    assert len(read) == len(set(read)) == 5
    assert shares == [0, 0.2, 0.4, 0.6, 0.8]


def test_the_list_of_dumps_has_graph_ids(cli, run):
    listed = {
        each["number"]: (each["graph_id"], each["stage"]) for each in cli("info", run, "--list", "--json").json["dumps"]
    }
    assert (listed[1], listed[3]) == ((2, "PreRunBegin"), (7, "Build"))
