"""From a graph back to the tables. Building from those must give the graph again."""

import pytest

from graphtools import Descriptor, GraphBuilder, load, load_sample, save, slice_graph
from graphtools.builder import BuildError, build_from_tables
from graphtools.builder.from_graph import tables_of
from graphtools.model import scopes
from graphtools.ui.state.build_tables import examples
from tests.corpus import CORPUS, needs_corpus


def wiring(graph):
    """By position, since a tensor's node may be renamed."""
    at = graph.positions
    return [
        ([port and (at[port.node], port.number) for port in node.inputs], sorted(map(at.get, node.control_inputs)))
        for node in graph.nodes
    ]


@pytest.mark.parametrize("title", examples())
def test_a_download_comes_back_whole(title, tmp_path):
    typed = examples()[title]
    save(build_from_tables(typed["name"], typed), tmp_path / "first.json")
    tables, notes = tables_of(load(tmp_path / "first.json"))
    save(build_from_tables(typed["name"], tables), tmp_path / "second.json")
    assert (tmp_path / "second.json").read_text() == (tmp_path / "first.json").read_text()
    assert (tables["reshapes"], notes) == (typed.get("reshapes", []), [])


def check_every_level(graph):
    for scope in scopes(graph):
        rebuilt = build_from_tables(scope.graph.name, tables_of(scope.graph).tables)
        # A nested graph hands the inputs that it wrote back to its caller, through further outputs.
        assert wiring(rebuilt)[:-1] == wiring(scope.graph)[:-1]
        operations = [(a, b) for a, b in zip(rebuilt.nodes, scope.graph.nodes, strict=True) if b.input_descs][:-1]
        assert all((a.name, a.attrs) == (b.name, b.attrs) for a, b in operations)


def test_each_level_of_a_dump_keeps_its_edges():
    graph = load_sample("atb_decoder")
    check_every_level(graph)
    assert "cannot nest" in tables_of(graph).notes[0]


@needs_corpus
@pytest.mark.parametrize("name", ["bloom7b_model_22k", "bloom7b_model_full", "layer_test"])
def test_real_dumps(name):
    check_every_level(load(CORPUS / "ascend" / f"atb_{name}.json"))


def test_what_does_not_fit_is_said():
    builder = GraphBuilder("g").set_input_output(["a, b", "c"], ["y"], {"c": Descriptor(shape=(2, 3))})
    builder.reshape("a, b", lambda shape: shape, "unknown").reshape("c", lambda shape: [6], "flat")
    graph = builder.add_operation(
        "Add", ["unknown", "flat"], ["y"], descriptors={"y": Descriptor(dtype="int8")}
    ).build()
    tables, notes = tables_of(graph)
    assert tables["reshapes"][1] == {"view": "flat", "source": "c", "shape": "6"}
    assert wiring(build_from_tables("g", tables)) == wiring(graph)
    assert all(word in note for word, note in zip(("'a, b'", "'unknown'", "dtypes"), notes, strict=True))


def test_other_graphs_are_refused():
    with pytest.raises(BuildError, match="neither an ATB dump"):
        tables_of(load_sample("residual_network"))
    with pytest.raises(BuildError, match="part of a cut"):
        tables_of(slice_graph(load_sample("atb_decoder"), ["attention"]).sliced)
