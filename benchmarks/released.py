"""The released version's page, taken out of git, to run beside this one."""

import io
import os
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.browser.driver import serving

RELEASE = "d91ec9c"

_ROOT = Path(__file__).parents[1]


@contextmanager
def serving_version(is_released: bool) -> Iterator[str]:
    """Run the page of the released version, or of this one, and yield its URL."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder) if is_released else _ROOT
        if is_released:
            archive = subprocess.run(["git", "archive", RELEASE], cwd=_ROOT, capture_output=True, check=True).stdout
            with tarfile.open(fileobj=io.BytesIO(archive)) as files:
                files.extractall(root, filter="data")
        with serving(stderr=subprocess.DEVNULL, cwd=root, env={**os.environ, "PYTHONPATH": str(root)}) as (url, _):
            yield url
