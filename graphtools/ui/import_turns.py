"""Have the server's threads import one at a time.

Python locks each module by itself, but libraries change one another as they load. onnx adds types to a table of numpy's
that pandas has `numpy.ma` walk through. If the two meet, pandas stays half loaded until the server is started again.
"""

import sys
import threading
from importlib import _bootstrap
from typing import Any


def take_turns_importing() -> None:
    """From here on, no module may wait as it loads for another thread that imports.

    The main thread takes no turn. It serves the browser's requests, and loads no such library.
    """
    # No public hook comes before the module's own lock, and the other order of the two locks could deadlock.
    load, turn = vars(_bootstrap)["_find_and_load"], threading.RLock()

    def load_in_turn(name: str, *arguments: Any) -> Any:
        if _is_loaded(name) or threading.current_thread() is threading.main_thread():
            return load(name, *arguments)
        with turn:
            return load(name, *arguments)

    vars(_bootstrap)["_find_and_load"] = load_in_turn


def _is_loaded(name: str) -> bool:
    spec = getattr(sys.modules.get(name), "__spec__", None)
    return spec is not None and not getattr(spec, "_initializing", False)
