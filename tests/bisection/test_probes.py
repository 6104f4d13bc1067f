import pytest

from graphtools import Graph, Node, Port, load, load_sample
from graphtools.bisection import Probe, bisect
from graphtools.errors import FormatError


def test_saving_a_probe_makes_its_folder_or_says_why_not(tmp_path):
    probe = Probe(load_sample("residual_network"), 1)
    assert load(probe.save(tmp_path / "new")).nodes[-1].type == "NetOutput"
    (tmp_path / "file").touch()
    with pytest.raises(FormatError, match=r"probe\.json: cannot be written"):
        probe.save(tmp_path / "file")


WITHOUT_INPUTS = Graph("g", (Node("r", "Random"), Node("a", "Neg", (Port("r"),))))


def test_the_first_probe_of_a_graph_without_inputs_is_empty():
    assert [(node.type, node.inputs) for node in Probe(WITHOUT_INPUTS, 0).graph.nodes] == [("NetOutput", ())]


def test_no_probe_is_called_good_that_was_not_judged():
    search = bisect(WITHOUT_INPUTS, lambda probe: "bad")
    assert search.culprit == "r" and "No probe was good" in search.summary
