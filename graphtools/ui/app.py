"""The frame around the pages."""

import logging
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

import streamlit as st

from graphtools.ui.browser_session import keep_desk
from graphtools.ui.streamlit_private import STYLESHEET, guard_gestures
from graphtools.ui.transfer.outbox import deliver
from graphtools.ui.views import jobs
from graphtools.ui.widgets import errors_shown, plain

_IMAGES = Path(__file__).with_name("images")
_PAGES = {
    "slicer": ("Slicer", "content_cut"),
    "compare": ("Compare", "difference"),
    "build": ("Build", "construction"),
    "op_mapping": ("Operator mapping", "swap_horiz"),
    "dataflow": ("Dataflow", "timeline"),
}


def main() -> None:
    logo = str(_IMAGES / "logo.svg")
    st.set_page_config(page_title="graphtools", page_icon=logo, layout="wide", initial_sidebar_state=270)
    st.logo(str(_IMAGES / "wordmark.svg"), icon_image=logo)
    st.html(STYLESHEET)
    guard_gestures()
    pages = {
        name: st.Page(_shower(name), title=title, icon=f":material/{icon}:", url_path=name, default=name == "slicer")
        for name, (title, icon) in _PAGES.items()
    }
    st.session_state["slicer_page"] = pages["slicer"]
    st.navigation(list(pages.values()), position="top").run()


def _shower(name: str) -> Callable[[], None]:
    def show() -> None:
        try:
            keep_desk()  # before the page too, which may take long or fail
            started = time.monotonic()
            with errors_shown():
                import_module(f"graphtools.ui.pages.{name}").show()
            keep_desk()
            jobs.show(started)
            deliver()
        except Exception as error:
            logging.getLogger(__name__).exception("page %s failed", name)
            st.error(f"graphtools failed here: {plain(repr(error))}. Your work is kept; the terminal has the details.")

    return show
