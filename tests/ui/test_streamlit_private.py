"""These fail when a private part of Streamlit has moved, or when one is used outside `streamlit_private`.

Its DOM is tested in tests/browser/test_streamlit_private.py.
"""

import re
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import streamlit
from streamlit import net_util
from streamlit.runtime.uploaded_file_manager import UploadedFileRec
from streamlit.testing.v1 import AppTest
from streamlit.web.server.server_util import is_url_from_allowed_origins

import graphtools
from graphtools.ui import streamlit_private
from tests.onnx_models import saved, two_layers

PACKAGE = Path(graphtools.__file__).parent
PRIVATE_USE = re.compile(
    r"(?:from|import) streamlit\.(?!typing\b)|from streamlit import|\bst\.(?:_|runtime)"
    r"|data-testid|data-st-|st-emotion"
)


def test_no_other_file_uses_a_private_part():
    files = [path for path in PACKAGE.rglob("*") if path.suffix in (".py", ".js", ".css", ".html")]
    users = {path.parent for path in files if PRIVATE_USE.search(path.read_text("utf-8"))}
    assert users == {Path(streamlit_private.__file__).parent}


def test_the_requirements_stop_before_the_next_release():
    requirements = (Path(__file__).parents[2] / "requirements.txt").read_text()
    major, minor = map(int, streamlit.__version__.split(".")[:2])
    assert re.search(rf"(?m)^streamlit>=[\d.]+,<{major}\.{minor + 1}$", requirements)


def test_a_foreign_origin_is_refused_without_a_look_at_the_network(monkeypatch):
    attempts = []

    def refuse(*arguments, **options):
        attempts.append(arguments)
        raise OSError("no network")

    for name in ("get_external_ip", "get_internal_ip"):
        monkeypatch.setattr(net_util, name, refuse)  # fails if there is no such function
    for name in ("socket", "getaddrinfo"):
        monkeypatch.setattr(socket, name, refuse)
    streamlit_private.stop_address_lookups()
    assert not is_url_from_allowed_origins("http://elsewhere.invalid")
    assert not attempts


def test_a_callback_gets_its_value_though_a_click_has_followed():
    def page(taken):
        import streamlit as st
        from streamlit.runtime.scriptrunner import get_script_run_ctx

        def take():
            get_script_run_ctx().script_requests.request_stop()  # as the next click does
            taken.append(st.session_state["text"])

        st.text_input("Text", key="text", on_change=take)
        taken.append("the run went on")

    streamlit_private.finish_callbacks()
    taken = []
    AppTest.from_function(page, args=(taken,)).run().text_input[0].input("typed").run()
    assert taken == ["the run went on", "typed"]


def test_a_released_upload_leaves_the_servers_memory():
    def page(file, record):
        import streamlit as st
        from streamlit.runtime.scriptrunner import get_script_run_ctx

        from graphtools.ui.streamlit_private import release_uploads

        run = get_script_run_ctx()
        run.uploaded_file_mgr.add_file(run.session_id, record)
        st.text(len(run.uploaded_file_mgr.get_files(run.session_id, [file.file_id])))
        release_uploads([file])
        st.text(len(run.uploaded_file_mgr.get_files(run.session_id, [file.file_id])))

    record = UploadedFileRec("id", "model.onnx", "", b"content")
    app = AppTest.from_function(page, args=(SimpleNamespace(file_id="id"), record), default_timeout=60).run()
    assert [text.value for text in app.text] == ["1", "0"]


def test_streamlits_command_runs_in_this_process(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", [])
    streamlit_private.run_command(["run", "--help"])
    assert "--server.address" in capsys.readouterr().out


def test_streamlit_still_has_the_flag_that_spares_it_reading_the_stack():
    assert isinstance(streamlit.delta_generator._use_warning_has_been_displayed, bool)


def test_the_first_picture_imports_neither_pandas_nor_sympy(tmp_path):
    script = """
import sys, graphtools.ui.app, graphtools.ui.pages.slicer
from graphtools.ui.front_page import first_picture
print(bool(first_picture(sys.argv[1], None)), sorted({'pandas', 'sympy', 'networkx'} & set(sys.modules)))
"""
    command = [sys.executable, "-c", script, saved(two_layers(), tmp_path)]
    assert subprocess.check_output(command, text=True).strip() == "True []"


def test_an_upload_that_the_browser_repeats_is_received_once():
    def page(taken):
        import streamlit as st
        from streamlit.runtime.scriptrunner import get_script_run_ctx

        from graphtools.ui.transfer.inbox import drop_box

        def receive(files):
            taken.append([file.name for file in files])
            # The browser's next message, which still names the uploader that has just been replaced.
            state = get_script_run_ctx().session_state
            if len(taken) == 1:
                state.on_script_will_rerun(state._state._current_interaction_widget_states)

        drop_box("Files", "box", receive, accept_multiple_files=True)
        st.text("shown")

    taken = []
    app = AppTest.from_function(page, args=(taken,)).run()
    app.file_uploader[0].set_value([("a.json", b"{}", "text/plain")]).run()
    assert not app.exception
    assert taken == [["a.json"]]
