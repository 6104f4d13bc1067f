import json

import pytest

from graphtools.formats.opening.samples import SAMPLE_FOLDER

NETWORK, DETECTOR = SAMPLE_FOLDER / "residual_network.json", SAMPLE_FOLDER / "data_dependent_shape.json"


@pytest.mark.parametrize(
    "words",
    [(NETWORK, "--by", "bytes"), (NETWORK, "--by", "bytes", "--after", "block1/conv1"), (DETECTOR, "--by", "shape")],
)
def test_slice_repeats_each_suggestion(cli, words):
    cuts = cli("suggest", *words, "--json").json["cuts"]
    assert cuts
    for cut in cuts:
        mapping = cli("slice", words[0], *(f"--cut={name}" for name in cut["cut"]), "--json").json
        assert sum(link["bytes"] or 0 for link in mapping["links"]) == cut["bytes"]
        assert [link["tensor"] for link in mapping["links"]] == cut["tensors"]
        assert len(mapping["sliced_nodes"]) == cut["sliced_nodes"] + 1


def test_the_table_names_the_cause_or_says_that_there_is_none(cli):
    assert "'indices' (Where)" in cli("suggest", DETECTOR, "--by", "shape").out
    assert cli("suggest", NETWORK, "--by", "shape")[:2] == (0, "No shape breaks the graph.\n")


def test_dim_scales_the_estimate(cli):
    def estimate(batch):
        words = ("suggest", SAMPLE_FOLDER / "transformer_block.json", "--by", "bytes", "--top", 1, "--json")
        (cut,) = cli(*words, "--dim", f"batch={batch}").json["cuts"]
        return cut["estimated_bytes"]

    assert estimate(8) == 8 * estimate(1) > 0


@pytest.mark.parametrize(
    ("words", "count"),
    [(("--cut", "confident", "--cut", "pixels"), 3), (("--by", "shape"), 2), (("--parts", 4), 4)],
)
def test_chain_writes_its_pieces(cli, tmp_path, words, count):
    outcome = cli("chain", DETECTOR, *words, "--out", tmp_path, "--json")
    assert {path.name for path in tmp_path.iterdir()} == {"chain.json", *(f"piece_{n}.json" for n in range(count))}
    assert outcome.json == json.loads((tmp_path / "chain.json").read_text())
    assert cli("verify", DETECTOR, *words, "--chain", "--json").json["structural"]
    assert len(cli("chain", DETECTOR, *words).out.splitlines()) == count + 1


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("suggest", "--by", "shape", "--after", "indices"), "go with --by bytes"),
        (("suggest", "--by", "bytes", "--dim", "7"), "NAME=N"),
        (("suggest", "--by", "bytes", "--top", "0"), "from 1 up"),
        (("suggest", "--by", "bytes", "--before", "indeces"), "Did you mean 'indices'"),
        (("chain", "--parts", "99"), "not 99"),
        (("chain", "--parts", "2", "--by", "shape"), "not allowed with"),
    ],
)
def test_bad_usage_is_explained(cli, words, cause):
    outcome = cli(words[0], DETECTOR, *words[1:])
    assert (outcome.code, outcome.out) == (2, "")
    assert cause in outcome.err


def test_an_estimate_needs_a_dimension_above_zero(cli):
    outcome = cli("suggest", "model.onnx", "--by", "bytes", "--dim", "batch=0")
    assert outcome.code == 2
    assert "--dim" in outcome.err
