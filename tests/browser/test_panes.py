"""Two panes on one page, each with a main canvas of its own."""

import sys

from playwright.sync_api import expect

from tests.browser.driver import Canvas, serving, settle

SCRIPT = """
import streamlit as st
from graphtools.ui import graph_panel
from graphtools.ui.server import prepare_process
from graphtools.ui.state import OpenGraph, Pane, Source

prepare_process()
st.set_page_config(layout="wide")
for column, (key, sample) in zip(st.columns(2), {"left": "residual_network", "right": "control_flow"}.items()):
    if key not in st.session_state:
        st.session_state[key] = Pane(OpenGraph.read(Source.of_sample(sample)), key)
    with column:
        graph_panel.show(st.session_state[key], "640px")
"""
FLAGS = "--server.headless=true", "--server.address=127.0.0.1", "--browser.gatherUsageStats=false", "--server.port"


def test_each_canvas_selects_cuts_and_takes_keys_by_itself(page, tmp_path):
    (tmp_path / "two_panes.py").write_text(SCRIPT)
    with serving((sys.executable, "-m", "streamlit", "run", tmp_path / "two_panes.py", *FLAGS)) as (url, _):
        page.goto(url)
        left, right = Canvas(page, "left"), Canvas(page, "right")
        left.toggle("stem/relu")
        settle(page)
        right.toggle("repeat")
        settle(page)
        expect(left.inspector.locator("header")).to_contain_text("stem/relu")
        expect(right.inspector.locator("header")).to_contain_text("repeat")
        page.keyboard.press("Control+z")
        right.wait("repeat", "!it.isCut")
        settle(page)
        assert left.peek("stem/relu")["isCut"]
        right.inspector.get_by_role("button", name="Open loop_body").click()
        right.wait("doubled")
        assert left.peek("stem/relu")["isSelected"]
