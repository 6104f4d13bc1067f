import numpy
import pytest

from graphtools import FormatError, Tensor, load
from graphtools.formats.data.device_layouts import restored
from tests.comparing.dumps import tiled
from tests.corpus import CORPUS, needs_corpus


@pytest.mark.parametrize(
    ("layout", "shape", "origin", "axes"),
    [
        ("NC1HWC0", (2, 7, 3, 5), "NCHW", (0, 1, 2, 3)),
        ("NC1HWC0", (2, 7, 3, 5), "NHWC", (0, 2, 3, 1)),
        ("NDC1HWC0", (2, 7, 2, 3, 5), None, (0, 1, 2, 3, 4)),
        ("NDC1HWC0", (2, 7, 2, 3, 5), "NDHWC", (0, 2, 3, 4, 1)),
        ("FRACTAL_NZ", (2, 3, 5, 9), "ND", (0, 1, 2, 3)),
        ("FRACTAL_Z", (5, 7, 2, 3), "NCHW", (0, 1, 2, 3)),
        ("FRACTAL_Z", (5, 7, 2, 3), "HWCN", (2, 3, 1, 0)),
    ],
)
def test_each_layout_is_undone(layout, shape, origin, axes):
    x = numpy.random.default_rng(0).random(shape)
    stored, wanted = tiled(x, layout, c0=4, n0=3), x.transpose(axes)
    assert numpy.array_equal(restored(stored, layout, wanted.shape, origin), wanted)
    with pytest.raises(FormatError, match="does not fit"):
        restored(stored, layout, (*wanted.shape[:-1], 40), origin)


@needs_corpus
def test_real_weights_lose_only_the_zeros_of_their_padding():
    padded = set()
    for file in ("a3c_pong_model.om", "autoencoder_hh_om.om"):
        for node in load(CORPUS / "ascend" / file).nodes:
            weight, output = node.attrs.get("value"), node.output_desc(0)
            if isinstance(weight, Tensor) and output.layout in ("FRACTAL_Z", "FRACTAL_NZ", "NC1HWC0"):
                stored, shape = weight.to_numpy().reshape(output.shape), tuple(output.attrs["origin_shape"])
                plain = restored(stored, output.layout, shape, output.attrs["origin_format"])
                assert (plain.size, numpy.count_nonzero(plain)) == (numpy.prod(shape), numpy.count_nonzero(stored))
                padded |= {output.layout} if plain.size < stored.size else set()
    assert padded >= {"FRACTAL_Z", "FRACTAL_NZ"}
