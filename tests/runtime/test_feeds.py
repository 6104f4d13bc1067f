import base64
import json

import ml_dtypes
import numpy
import onnx
import pytest

from graphtools import GraphToolsError, load, load_sample
from graphtools.runtime import CannotRun, fit_feeds, input_sizes, make_feeds, read_feeds, read_samples, save_feeds
from graphtools.runtime.input_uses import masks
from graphtools.runtime.samples import seeded_samples
from tests.onnx_models import floats, saved


def taking(tmp_path, inputs):
    return load(saved(f"g ({inputs}) => (float y) {{ y = Constant<value_float = 1.0>() }}", tmp_path))


def test_indices_cover_the_smallest_table_that_they_reach(tmp_path):
    text = """g (int32[n] i) => (float[?] y, float[?] z) <float[5] big = {1, 2, 3, 4, 5}, float[3] small = {1, 2, 3}> {
      y = Gather(big, i)  j = Cast<to = 7>(i)  z = Gather(small, j) }"""
    assert set(make_feeds(load(saved(text, tmp_path)), sizes={"n": 200})["i"].tolist()) == {0, 1, 2}


def test_the_seed_alone_decides_the_values():
    graph = load_sample("text_classifier")
    first, again, other = (make_feeds(graph, seed=seed)["ids"].tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_each_kind_of_input_gets_values_that_suit_it(tmp_path):
    inputs = "float[?, t] x, int64[?] lengths, int64[1, t] mask, float[1] speed, seq(int8[2]) s, float[1] d = {1}"
    graph = taking(tmp_path, inputs)
    assert input_sizes(graph) == {"x[0]": 2, "t": 7, "lengths[0]": 2}
    feeds = make_feeds(graph, sizes={"x[0]": 5})
    assert (feeds["x"].shape, feeds["lengths"].tolist(), feeds["mask"].min()) == ((5, 7), [7, 7], 1)
    assert (feeds["speed"] > 0, feeds["s"][0].dtype, "d" in feeds) == (True, "int8", False)


def test_wrong_dimensions_are_refused():
    graph = load_sample("text_classifier")
    with pytest.raises(GraphToolsError, match="Did you mean 'tokens'"):
        make_feeds(graph, sizes={"token": 3})
    with pytest.raises(CannotRun, match="limit"):
        make_feeds(graph, sizes={"tokens": 10**12})


@pytest.mark.parametrize(
    ("feeds", "message"),
    [
        ({}, "lack 'ids'"),
        ({"idz": numpy.ones((1, 2))}, "Did you mean 'ids'"),
        ({"ids": numpy.ones(2, "int64")}, r"must be int64\[batch, tokens\], but the one given is int64\[2\]"),
        ({"ids": numpy.full((1, 2), 0.5)}, "must be int64"),
        ({"ids": numpy.full((1, 2), "1")}, "must be int64"),
    ],
)
def test_feeds_that_do_not_fit_are_refused(feeds, message):
    with pytest.raises(GraphToolsError, match=message):
        fit_feeds(load_sample("text_classifier"), feeds)


def test_every_kind_of_value_survives_a_file(tmp_path):
    graph = taking(
        tmp_path, 'bfloat16[2] file, string[1] "/a/b:0", seq(float[?]) s, seq(float[?]) none, optional(float[1]) o'
    )
    sequence = [floats(size) for size in range(1, 12)]
    values = {"file": floats(2).astype(ml_dtypes.bfloat16), "/a/b:0": numpy.array(["é"], object), "s": sequence}
    save_feeds({**values, "none": [], "o": None}, tmp_path / "x.npz")
    numpy.testing.assert_equal(fit_feeds(graph, read_feeds(tmp_path / "x.npz")), {**values, "none": []})


def test_a_pickle_or_another_file_is_refused(tmp_path):
    numpy.savez(tmp_path / "pickled.npz", x=numpy.array([{}], object))
    numpy.save(tmp_path / "pickled.npy", numpy.array([{}], object))
    encoded = base64.b64encode((tmp_path / "pickled.npy").read_bytes()).decode()
    (tmp_path / "pickled.json").write_text(json.dumps([{"x": {"array": encoded}}]))
    (tmp_path / "plain.json").write_text('[{"x": [1, 2]}]')
    (tmp_path / "text.pb").write_text("no tensor")
    (tmp_path / "empty").mkdir()
    for name in ("pickled.npz", "pickled.npy", "pickled.json", "plain.json", "text.pb", "empty", "absent.npz"):
        with pytest.raises(GraphToolsError, match=name):
            read_feeds(tmp_path / name)


def test_strings_stored_as_bytes_are_utf_8(tmp_path):
    graph = taking(tmp_path, "string[1] s")
    assert fit_feeds(graph, {"s": numpy.array(["é".encode()])})["s"].tolist() == ["é"]
    with pytest.raises(GraphToolsError, match="'s' is not UTF-8"):
        fit_feeds(graph, {"s": numpy.array([b"\xff"])})


def test_a_lone_number_is_no_sequence(tmp_path):
    with pytest.raises(GraphToolsError, match="'s' must be sequence"):
        fit_feeds(taking(tmp_path, "seq(float[?]) s"), {"s": numpy.array(1.0)})


def test_arrays_without_names_feed_the_inputs_in_order(tmp_path):
    graph, values = taking(tmp_path, "float[1] b, float[1] d = {1}, float[2] a"), {"b": floats(1), "a": floats(2)}
    numpy.savez(tmp_path / "x.npz", *values.values())
    numpy.testing.assert_equal(fit_feeds(graph, read_feeds(tmp_path / "x.npz")), values)
    numpy.save(tmp_path / "x.npy", values["b"])
    with pytest.raises(GraphToolsError, match="lack 'a'"):
        fit_feeds(graph, read_feeds(tmp_path / "x.npy"))


def test_every_run_of_polygraphy_and_of_test_data_is_read(tmp_path):
    graph, runs = taking(tmp_path, "float[n] x"), []
    wanted = [{"x": floats(size)} for size in range(1, 12)]
    for number, feeds in enumerate(wanted):
        numpy.save(tmp_path / "x.npy", feeds["x"])
        runs.append({"x": {"array": base64.b64encode((tmp_path / "x.npy").read_bytes()).decode()}})
        (folder := tmp_path / f"test_data_set_{number}").mkdir()
        onnx.save_tensor(onnx.numpy_helper.from_array(feeds["x"], "x" if number % 2 else None), folder / "input_0.pb")
    (tmp_path / "x.JSON").write_text(json.dumps(runs), "utf-8-sig")
    for path, expected in ((tmp_path / "x.JSON", wanted), (tmp_path, wanted), (folder, wanted[-1:])):
        numpy.testing.assert_equal([fit_feeds(graph, each) for each in read_samples(path)], expected)


def test_a_mask_is_told_by_its_use(tmp_path):
    text = """g (float[1, 6] masked_image, float[1, 6] mask_input, float[1, 6] gateMask, int64[1, 6] attention_mask,
                 bool[1, 6] padding_mask, int64[1, 6] word_mask) => (float[1, 6] y)
      <float low = {-1e9}, float[3] table = {1, 2, 3}> {
      a = Mul(masked_image, gateMask)  t = Transpose(mask_input)  b = MatMul(a, t)  c = Cast<to = 1>(attention_mask)
      d = Gather(table, word_mask)  e = Sum(b, c, d)  y = Where(padding_mask, low, e) }"""
    graph = load(saved(text, tmp_path))
    assert masks(graph) == {"gateMask": 1, "attention_mask": 1, "padding_mask": 0}
    [feeds] = seeded_samples(graph, 1)
    assert feeds["attention_mask"].tolist() == [[1, 1, 1, 1, 0, 0]] == (~feeds["padding_mask"]).tolist()
    assert feeds["masked_image"].min() < 0 < feeds["mask_input"].std()


def test_indices_cover_a_table_that_only_a_branch_reads(tmp_path):
    text = """g (bool c, int64[200] i) => (float[200] y) <float[4] table = {1, 2, 3, 4}> {
      y = If(c) <then_branch = t () => (float[200] a) { j = Identity(i)  a = Gather(table, j) },
                 else_branch = e () => (float[200] b) { b = Cast<to = 1>(i) }> }"""
    assert set(make_feeds(load(saved(text, tmp_path)))["i"].tolist()) == {0, 1, 2, 3}
