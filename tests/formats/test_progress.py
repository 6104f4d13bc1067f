import gzip

import psutil
import pytest

from graphtools import load
from tests.formats.ge.files import DUMP, saved

LONG_DUMP = "graph {\n" + "".join(f'op {{ name: "n{n}" type: "NoOp" }}\n' for n in range(3000)) + "}\n"


def test_progress_runs_from_nothing_to_all_and_never_backwards(tmp_path):
    reports = []
    load(saved(tmp_path, gzip.compress(LONG_DUMP.encode())), progress=lambda *report: reports.append(report))
    shares = [share for share, _ in reports]
    assert shares == sorted(shares) and (shares[0], shares[-1]) == (0, 1)
    assert list(dict.fromkeys(doing for _, doing in reports))[1:-1] == ["Unpacking", "Parsing", "Building the graph"]


def test_an_abandoned_read_leaves_no_process(tmp_path):
    def abandon(share, doing):
        if doing == "Parsing":
            raise KeyboardInterrupt

    before = psutil.Process().children()
    with pytest.raises(KeyboardInterrupt):
        load(saved(tmp_path, DUMP), progress=abandon)
    assert psutil.Process().children() == before
