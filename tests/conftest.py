import gc
import json
import os
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from graphtools.cli.main import main

LONGEST_IN_BROWSER = ("test_kept", "test_running", "test_slicer", "test_walk")

gc.set_threshold(100_000, 10, 100)  # as in the server
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_xdist_auto_num_workers():
    """A browser test waits for half of its time."""
    return 2 * (os.cpu_count() or 1)


def pytest_collection_modifyitems(items):
    """The longest files start first, so that no worker is left alone with one at the end."""
    items.sort(key=lambda item: (item.path.parent.name != "browser", item.path.stem not in LONGEST_IN_BROWSER))


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture(autouse=True, scope="session")
def _state_folder(tmp_path_factory):
    """Keeps the page's desks out of the real home folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRAPHTOOLS_STATE", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(autouse=True, scope="module")
def _short_collections():
    """The product collects garbage before it reads a graph. That need not walk what earlier tests have imported."""
    gc.freeze()


@pytest.fixture
def cli(capsys):
    """Run a command in this process."""

    def run(*words):
        try:
            code = main([str(word) for word in words])
        except SystemExit as stop:
            code = stop.code
        return Outcome(code, *capsys.readouterr())

    return run
