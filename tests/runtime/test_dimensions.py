import numpy
import pytest

from graphtools import load, slice_graph
from graphtools.runtime import CannotRun, Runner, make_feeds, probe_boundary
from graphtools.runtime.dimensions import input_sizes, sizes_fixed_by, sizes_to_try
from graphtools.runtime.samples import seeded_samples
from tests.onnx_models import saved

DECODER = """g (float[b, new, 4] x, float[b, past, 4] cache, float[b, {mask}] mask) => (float[b, ?, 4] y)
  <int64[1] last = {{2}}, int64[3] same = {{0, 0, 0}}> {{
  k = Concat<axis = 1>(cache, x)  m = Unsqueeze(mask, last)  y = Mul(k, m) }}"""


def weight(name, *shape):
    return f"float{list(shape)} {name} = {{{', '.join(['1'] * int(numpy.prod(shape)))}}}"


def shapes_that_run(graph, **sizes):
    feeds = make_feeds(graph, sizes=sizes)
    with Runner(graph) as runner:
        runner.run(feeds)
    return [value.shape for value in feeds.values()]


@pytest.mark.parametrize("mask", ['"past + new"', "total", "?"])
def test_a_mask_spans_the_cache_and_the_new_tokens(tmp_path, mask):
    graph = load(saved(DECODER.format(mask=mask), tmp_path))
    assert shapes_that_run(graph) == [(2, 7, 4), (2, 7, 4), (2, 14)]
    assert shapes_that_run(graph, past=0, new=3) == [(2, 3, 4), (2, 0, 4), (2, 3)]
    name = {"?": "mask[1]"}.get(mask, mask.strip('"'))
    assert shapes_that_run(graph, **{name: 20, "new": 1}) == [(2, 1, 4), (2, 19, 4), (2, 20)]


def test_a_name_with_a_hyphen_is_no_formula(tmp_path):
    graph = load(saved('g (float["batch-size", "a b"] x) => (float[?, ?] y) { y = Relu(x) }', tmp_path))
    assert input_sizes(graph) == {"batch-size": 2, "a b": 7}


def test_operators_tie_dimensions(tmp_path):
    text = """g (float[b, n] x, float[c, m] z, float[b, k] both) => (float[?, ?] y) {
      j = Concat<axis = 1>(x, z)  y = Add(j, both) }"""
    assert shapes_that_run(load(saved(text, tmp_path)), n=5, b=4) == [(4, 5), (4, 7), (4, 12)]


def test_weights_set_the_channels_and_the_size_of_an_image(tmp_path):
    text = f"""g (float[b, c, h, w] x) => (float[b, 1, 81] y)
      <{weight("k", 1, 3, 5, 5)}, {weight("positions", 81)}, int64[3] flat = {{0, 1, -1}}> {{
      p = Conv<strides = [5, 5]>(x, k)  f = Reshape(p, flat)  y = Add(f, positions) }}"""
    assert shapes_that_run(load(saved(text, tmp_path))) == [(2, 3, 45, 45)]


def test_an_image_is_large_enough_to_outlast_its_strides(tmp_path):
    text = """g (float[b, 3, h, w] x) => (float[b, 3, ?, ?] y) {
      y = MaxPool<kernel_shape = [1, 1], strides = [32, 32]>(x) }"""
    assert shapes_that_run(load(saved(text, tmp_path))) == [(2, 3, 64, 64)]


def test_a_decoder_may_take_one_token_at_a_time_after_a_long_cache(tmp_path):
    text = """g (float[b, new, 4] x, float[b, past, 4] cache) => (float[b, ?, 4] k, float[b, 4] y)
      <int64[1] one = {1}> { k = Concat<axis = 1>(cache, x)  y = Squeeze(x, one) }"""
    samples = seeded_samples(load(saved(text, tmp_path)), 2)
    assert [(each["x"].shape[1], each["cache"].shape[1]) for each in samples] == [(1, 7), (1, 12)]


def test_a_twin_fixes_sizes(tmp_path):
    model = load(saved("g (float[b, n, ?] x) => (float[b, n, ?] y) { y = Relu(x) }", tmp_path))
    twin = load(saved("g (float[1, n, 9] z) => (float[1, n, 9] y) { y = Relu(z) }", tmp_path, "twin"))
    assert next(sizes_to_try(model, sizes_fixed_by(twin, model))) == {"b": 1, "n": 7, "x[2]": 9}


def test_a_failure_names_what_was_tried_and_the_probe_takes_sizes(tmp_path):
    text = """g (float[b, n] x) => (float[?] y) <int64[2] to = {101, -1}> {
      [a] r = Reshape(x, to)  [b] s = Squeeze(r)  y = Relu(s) }"""
    graph = load(saved(text, tmp_path))
    with pytest.raises(CannotRun, match=r"were 'x' \[2, 7\]\. It failed at \d+ more .* 'x' \[1, 1\]"):
        seeded_samples(graph, 2)
    cut = slice_graph(graph, "b")
    assert [note.rule for note in probe_boundary(cut).notes] == ["not-probed"]
    assert not probe_boundary(cut, sizes={"n": 101}).notes
