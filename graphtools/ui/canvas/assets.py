"""Hand the files in `web/` to the browser. The JavaScript is served as it is, and loads as ordinary modules."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

from graphtools.ui.streamlit_private import serve_folder

_WEB = Path(__file__).with_name("web")


@cache
def sources() -> dict[str, Any]:
    """The canvas's HTML and CSS, and a script that imports `web/main.js` from the server."""
    # Browsers keep these files, so their address changes with their content.
    version = hashlib.blake2b(b"".join(file.read_bytes() for file in sorted(_WEB.glob("*.js"))), digest_size=8)
    folder = serve_folder(_WEB, version.hexdigest())
    return {
        "html": (_WEB / "canvas.html").read_text("utf-8"),
        "css": (_WEB / "canvas.css").read_text("utf-8"),
        # Two lines, or Streamlit takes this for a path.
        "js": f'const main = new URL("{folder}/main.js", document.baseURI);\n'
        "export default (await import(main)).default;",
    }
