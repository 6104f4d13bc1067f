"""Everything that rests on what Streamlit does not promise: its inner modules, its server and its DOM.

The stylesheets and `guards.js` belong to it. Before raising the cap on Streamlit in requirements.txt, run the two test
files that are named after this module, and the browser's walk: they fail when one of these parts has moved.
"""

import re
import sys
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import streamlit as st
from streamlit import delta_generator, file_util, net_util, runtime
from streamlit.components.v1.custom_component import CustomComponent
from streamlit.runtime.media_file_storage import MediaFileKind
from streamlit.runtime.memory_media_file_storage import MemoryFile, MemoryMediaFileStorage
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.state import SafeSessionState
from streamlit.typing import UploadedFile
from streamlit.web.server.starlette import starlette_websocket

STYLESHEET = Path(__file__).with_name("page.css")
EARLY_STYLESHEET = Path(__file__).with_name("early.css")
_GUARDS = Path(__file__).with_name("guards.js").read_text("utf-8")

UNCOMPRESSED_TYPE = "application/grpc"
"""The server gzips other types, which stalls a large model for half a minute. Browsers tie no ending to this one."""

# The button arrives after this script, and a later run may send both again.
_PRESS_ONCE = """<script>(function press() {
  const parcel = document.querySelector(".st-key-KEY"), button = parcel?.querySelector("button:enabled");
  const pressed = (window.graphtoolsDownloads ??= new Set());
  if (pressed.has("KEY")) return;
  if (!button) return setTimeout(press, 50);
  pressed.add("KEY");
  parcel.setAttribute("data-st-overlay-root", "true"); // or an open popover would take this for a click outside it
  button.click();
})();</script>"""


def run_command(words: Sequence[str]) -> None:
    """Do what `streamlit WORDS` does, in this process."""
    from click import Abort
    from streamlit.web.cli import main

    sys.argv = ["streamlit", *words]
    with suppress(Abort):  # Ctrl-C is the usual way to stop a server
        main(prog_name="streamlit", standalone_mode=False)


def stop_address_lookups() -> None:
    """To judge a foreign origin Streamlit would ask the internet for this machine's address. No option stops it."""
    for lookup in ("get_external_ip", "get_internal_ip"):
        setattr(net_util, lookup, lambda: None)


def skip_use_warning() -> None:
    """Before the first element Streamlit asks whether it runs in a REPL, by reading the source of the whole stack."""
    delta_generator._use_warning_has_been_displayed = True


def serve_folder(folder: Path, name: str) -> str:
    """Have the server hand out the folder's files. Returns their address, relative to the page's."""
    # The server does that for a component of the older kind. This one is never shown.
    component = CustomComponent(name, path=str(folder))
    if runtime.exists():
        runtime.get_instance().component_registry.register_component(component)
    return f"component/{component.name}"


def front_page(head: str, first: str | None) -> str:
    """Streamlit's HTML, with more in its head. `first` is a JavaScript promise, for which Streamlit's script waits."""
    html = Path(file_util.get_static_dir(), "index.html").read_text("utf-8")

    def held(script: re.Match[str]) -> str:
        start = f'<script type="module">{first}.finally(() => import("{script[1]}"));</script>'
        return f'{head}<link rel="modulepreload" crossorigin href="{script[1]}">{start}' if first else script[0] + head

    return re.sub(r'<script type="module" crossorigin src="([^"]+)"></script>', held, html, count=1)


def is_host_allowed(host: str | None) -> bool:
    """Whether a request's Host is one from which Streamlit takes a websocket."""
    return starlette_websocket.is_host_allowed(host)


def publish(name: str, content: bytes) -> str:
    """Have the server hand out these bytes, from any thread and until `withdraw`. Returns their relative address."""
    _media_files()[name] = MemoryFile(content, UNCOMPRESSED_TYPE, MediaFileKind.MEDIA, None)
    return f"media/{name}"


def withdraw(name: str) -> None:
    _media_files().pop(name, None)


def _media_files() -> dict[str, MemoryFile]:
    # Streamlit's own way in names a file by its content, which is not known when the browser must be told the name.
    storage = runtime.get_instance().media_file_mgr._storage if runtime.exists() else None
    return storage._files_by_id if isinstance(storage, MemoryMediaFileStorage) else {}


def release_uploads(files: Iterable[UploadedFile]) -> None:
    """Free the files' memory. Streamlit keeps them until the session ends, even when the uploader has gone."""
    run = get_script_run_ctx()
    if run and isinstance(run.uploaded_file_mgr, MemoryUploadedFileManager):
        for file in files:
            run.uploaded_file_mgr.remove_file(run.session_id, file.file_id)


def guard_gestures() -> None:
    """Run `guards.js` in the browser. It shows nothing, and is told of each run by data that differs."""
    st.components.v2.component("guards", js=_GUARDS)(key="guards", data=[time.monotonic()])


@cache
def finish_callbacks() -> None:
    """Have a tab's callbacks run to their end, and in turn.

    Streamlit ends one at its first look at `st.session_state` if a click has followed. The next run then sees no change
    in that widget, so the choice is lost.
    """
    dispatch, turns = SafeSessionState.on_script_will_rerun, WeakValueDictionary[int, Any]()

    def dispatch_whole(state: SafeSessionState, *arguments: Any, **options: Any) -> None:
        end_if_overtaken = state._yield_callback
        with turns.setdefault(id(state._state), threading.RLock()):
            end_if_overtaken()
            vars(state)["_yield_callback"] = lambda: None
            try:
                dispatch(state, *arguments, **options)
            finally:
                vars(state)["_yield_callback"] = end_if_overtaken

    SafeSessionState.on_script_will_rerun = dispatch_whole  # type: ignore[assignment, method-assign]


def is_in_browser(key: str) -> bool:
    """Whether the browser's last message had this widget's value. It has none until the widget has been on screen."""
    run = get_script_run_ctx()
    assert run
    state = run.session_state._state
    return state._key_id_mapper.get_id_from_key(key, None) in state._new_widget_state.states


def is_history_move() -> bool:
    """Whether the browser's Back or Forward started this run."""
    run = get_script_run_ctx()
    return bool(run and run.is_history_navigation)


def press_once(container_key: str) -> None:
    """Have the browser press the button in the container with this key, which must be a word of our own making."""
    st.html(_PRESS_ONCE.replace("KEY", container_key), unsafe_allow_javascript=True)
