import onnx
import pytest

from graphtools import load, slice_graph
from graphtools.weights import half_weights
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
