import pytest

from graphtools import load, load_sample
from graphtools.bisection import Probe
from graphtools.errors import FormatError


def test_saving_a_probe_makes_its_folder_or_says_why_not(tmp_path):
    probe = Probe(load_sample("residual_network"), 1)
    assert load(probe.save(tmp_path / "new")).nodes[-1].type == "NetOutput"
    (tmp_path / "file").touch()
    with pytest.raises(FormatError, match=r"probe\.json: cannot be written"):
        probe.save(tmp_path / "file")
