import onnx
import pytest

from graphtools import load, slice_graph
from graphtools.slicing.weights import half_weights, size_text
from tests.onnx_models import export, saved

MODEL = """g (float[1] x, float[1] default = {1}) => (float[?] y)
  <float[2] both = {1, 2}, float[3] late = {1, 2, 3}, float[4] unused = {1, 2, 3, 4}> {
  a = Concat<axis = 0>(x, default, both)  y = Concat<axis = 0>(a, both, late) }"""


@pytest.mark.parametrize("cut", [["a"], ["y"], ["late"], ["a", "unused"]])
def test_the_weights_of_each_half_are_those_in_its_file(cut, tmp_path):
    path = saved(MODEL, tmp_path)
    files = (onnx.load(half).graph.initializer for half in export(path, cut, tmp_path))
    written = tuple(sum(onnx.numpy_helper.to_array(weight).nbytes for weight in weights) for weights in files)
    assert half_weights(slice_graph(load(path), cut)) == written


@pytest.mark.parametrize(
    ("count", "text"),
    [(999, "999 B"), (1000, "1.0 kB"), (999_949, "999.9 kB"), (999_999, "1.0 MB"), (2 * 10**15, "2000.0 TB")],
)
def test_a_size_takes_the_unit_that_suits_it_once_rounded(count, text):
    assert size_text(count) == text


def test_a_size_too_large_for_a_float_is_still_text():
    assert size_text(10**400) == f"{10**388}.0 TB"
