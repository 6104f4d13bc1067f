"""A short seeded run of the fuzzer, and the files with which longer runs broke a reader."""

import pytest

from tests.formats.fuzzing import DAMAGE, try_seed, use
from tests.formats.ge.files import saved
from tests.formats.ge.test_atc_json import document
from tests.formats.ge.test_onnx_dump import dump, node


@pytest.mark.parametrize("kind", DAMAGE)
def test_damaged_files_open_or_are_refused(kind, tmp_path):
    assert {try_seed(kind, seed, tmp_path) for seed in range(120)} == {True, False}


FINDINGS = {
    "an ATC key that is half a surrogate pair": document(**{"\ud800": 1}),
    "a row of an attribute with no name": dump(node("x", "Data", attrs={"input_desc_attr_:0_1": [200]})),
}


@pytest.mark.parametrize("finding", FINDINGS)
def test_findings_stay_fixed(finding, tmp_path):
    assert use(saved(tmp_path, FINDINGS[finding]))
