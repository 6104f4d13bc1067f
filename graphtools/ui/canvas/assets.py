"""Hand the files in `web/` to Streamlit's component."""

from functools import cache
from typing import Any

from graphtools.ui.web_folder import WEB, module_addresses


@cache
def sources() -> dict[str, Any]:
    """The canvas's HTML and CSS, and a script that imports `web/main.js` from the server."""
    return {
        "html": (WEB / "canvas.html").read_text("utf-8"),
        "css": (WEB / "canvas.css").read_text("utf-8"),
        # Two lines, or Streamlit takes this for a path.
        "js": f'const main = new URL("{module_addresses()["main"]}", document.baseURI);\n'
        "export default (await import(main)).default;",
    }
