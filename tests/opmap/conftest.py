import json

import pytest

from graphtools import load
from graphtools.opmap import load_library


@pytest.fixture
def library(tmp_path):
    def make(*entries, section="IR2TF"):
        (tmp_path / "lib.json").write_text(json.dumps({section: entries}))
        return load_library(tmp_path / "lib.json")

    return make


@pytest.fixture
def native(tmp_path):
    def make(*nodes):
        (tmp_path / "graph.json").write_text(json.dumps({"name": "g", "nodes": nodes}))
        return load(tmp_path / "graph.json")

    return make
