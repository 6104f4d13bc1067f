"""Hand the files in `web/` to the browser. The JavaScript is served as it is, and loads as ordinary modules."""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from graphtools.ui.streamlit_private import serve_folder

_WEB = Path(__file__).with_name("web")


@cache
def _folder() -> str:
    # Browsers may keep these files, so their address changes with their content.
    version = hashlib.blake2b(b"".join(file.read_bytes() for file in sorted(_WEB.glob("*.js"))), digest_size=8)
    return serve_folder(_WEB, version.hexdigest())


@cache
def sources() -> dict[str, Any]:
    """The canvas's HTML and CSS, and a script that imports `web/main.js` from the server."""
    return {
        "html": (_WEB / "canvas.html").read_text("utf-8"),
        "css": (_WEB / "canvas.css").read_text("utf-8"),
        # Two lines, or Streamlit takes this for a path.
        "js": f'const main = new URL("{_folder()}/main.js", document.baseURI);\n'
        "export default (await import(main)).default;",
    }


@cache
def _importing_script() -> str:
    modules = json.dumps([f"{_folder()}/{file.name}" for file in sorted(_WEB.glob("*.js"))])
    return f"for (const path of {modules}) import(new URL(path, document.baseURI));\nexport default () => {{}};"


def preload() -> None:
    """Have the browser load all that a canvas needs while the server still reads the graph. It shows nothing."""
    st.components.v2.component("canvas_preload", js=_importing_script())(key="preload")
