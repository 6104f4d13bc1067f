import subprocess
import sys

import pytest

# Half way through its own import, this module has another thread import `second`, and gives that time to finish.
FIRST = """
import importlib, sys, threading
(repeating := threading.Thread(target=importlib.import_module, args=("sys",))).start()
repeating.join()  # a module that is loaded already needs no turn
other = threading.Thread(target=lambda: __import__("second"))
other.start()
other.join({seconds})
print("second" in sys.modules)
"""
SERVER = """
import sys, threading
from graphtools.ui.server import prepare_process
{preparation}
(page := threading.Thread(target=lambda: __import__("first"))).start()
page.join()
sys.modules["first"].other.join()
print("second" in sys.modules)
"""


@pytest.mark.parametrize(
    ("preparation", "seconds", "is_overtaken"), [("", 60, True), ("prepare_process()", 0.5, False)]
)
def test_a_thread_of_the_server_imports_nothing_during_anothers_import(tmp_path, preparation, seconds, is_overtaken):
    (tmp_path / "first.py").write_text(FIRST.format(seconds=seconds))
    (tmp_path / "second.py").touch()
    script = f"import sys; sys.path.append({str(tmp_path)!r})" + SERVER.format(preparation=preparation)
    printed = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120)
    assert printed.split() == [str(is_overtaken), "True"]
