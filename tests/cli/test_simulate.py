import pytest

from graphtools import load
from graphtools.formats.opening.samples import SAMPLE_FOLDER

PIPELINE, BROKEN = SAMPLE_FOLDER / "dataflow_pipeline.json", SAMPLE_FOLDER / "dataflow_broken.json"
TRACE = SAMPLE_FOLDER / "dataflow_trace.csv"


def test_json(cli):
    result = cli("simulate", PIPELINE, "--trace", TRACE, "--json").json
    last = [each for each in result["deliveries"] if each["node"] == "detect"][-1]
    assert (last["port"], last["padding"], last["shape"]) == (0, 2, [4, 512])
    fetched = [each for each in result["deliveries"] if each["node"] == "result"]
    ends = (*fetched, *result["dropped"], *result["errors"], *result["waiting"])
    assert sorted(row for each in ends for row in each["items"]) == list(range(len(TRACE.read_text().split()) - 1))


def test_table(cli):
    outcome = cli("simulate", PIPELINE, "--trace", TRACE)
    assert (outcome.code, outcome.err) == (0, "")
    assert all(text in outcome.out for text in ("36%", "[12, 224, 224]", "overshooting", "never read"))


def test_generated_trace(cli):
    summary = cli("simulate", PIPELINE, "--rate", 25, "--jitter", 5, "--count", 12, "--json").json["summary"]
    assert [each["deliveries"] for each in summary[:3]] == [12, 12, 4]


def test_expand(cli, tmp_path):
    assert cli("simulate", PIPELINE, "--expand", tmp_path / "expanded.json").code == 0
    assert "clip__BuiltIn_TimeBatch_0" in load(tmp_path / "expanded.json").positions
    before, after = (
        cli("simulate", file, "--trace", TRACE, "--json") for file in (PIPELINE, tmp_path / "expanded.json")
    )
    assert before == after


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([PIPELINE], "--trace"),
        ([PIPELINE, "--trace", TRACE, "--jitter", 5], "need --rate"),
        ([PIPELINE, "--rate", "nan"], "a rate of"),
        ([PIPELINE, "--trace", "absent.csv"], "absent.csv: cannot be read"),
        ([PIPELINE, "--trace", PIPELINE], "no header row"),
        ([BROKEN, "--trace", TRACE], "_inputs_align_timeout"),
    ],
)
def test_bad_input_writes_nothing(cli, words, message, tmp_path):
    outcome = cli("simulate", *words, *(["--expand", tmp_path / "out.json"] if words[1:] else []))
    assert (outcome.code, outcome.out, list(tmp_path.iterdir())) == (2, "", [])
    assert message in outcome.err


def test_unknown_input_names_its_line(cli, tmp_path):
    (tmp_path / "t.csv").write_text("input,time_ms\ncamera,0\n\ncamra,1\n")
    error = cli("simulate", PIPELINE, "--trace", tmp_path / "t.csv").err
    assert "t.csv: line 4: 'camra' is not a Data node of the graph. Did you mean 'camera'?" in error


def test_check_fails_on_the_broken_twin(cli):
    outcome = cli("check", BROKEN, "--json")
    stride = next(each for each in outcome.json["findings"] if each["rule"] == "batch-stride")
    assert (outcome.code, stride["node"], stride["port"], cli("check", PIPELINE).code) == (1, "detect", 0, 0)
