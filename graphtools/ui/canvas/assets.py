"""Hand the files in `web/` to the browser. The JavaScript is served as it is, and loads as ordinary modules."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

from streamlit.components.v1 import declare_component

_WEB = Path(__file__).with_name("web")


@cache
def sources() -> dict[str, Any]:
    """The canvas's HTML and CSS, and a script that imports `web/main.js` from the server."""
    # Browsers keep these files, so their address changes with their content.
    version = hashlib.blake2b(b"".join(file.read_bytes() for file in sorted(_WEB.glob("*.js"))), digest_size=8)
    # Declaring a component of the older kind is the public way to have Streamlit serve a folder. It is never shown.
    folder = declare_component(version.hexdigest(), path=_WEB).name
    return {
        "html": (_WEB / "canvas.html").read_text("utf-8"),
        "css": (_WEB / "canvas.css").read_text("utf-8"),
        # Two lines, or Streamlit takes this for a path.
        "js": f'const main = new URL("component/{folder}/main.js", document.baseURI);\n'
        "export default (await import(main)).default;",
    }
