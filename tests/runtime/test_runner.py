import numpy

from graphtools import load
from graphtools.runtime import Runner
from tests.onnx_models import saved


def test_an_input_that_is_passed_through_does_not_share_the_callers_memory(tmp_path):
    model = load(saved("g (float[3] x) => (float[3] x, float[3] y) { y = Neg(x) }", tmp_path))
    fed = numpy.array([1, 2, 3], "float32")
    with Runner(model) as runner:
        values = runner.run({"x": fed})
    fed[:] = 0
    assert values["x"].tolist() == [1, 2, 3]
