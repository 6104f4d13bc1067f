"""Where the browser finds the canvas's scripts. They are served as they are, and load as ordinary modules."""

import hashlib
from functools import cache
from pathlib import Path

from graphtools.ui.streamlit_private import serve_folder

WEB = Path(__file__).with_name("canvas") / "web"


@cache
def module_addresses() -> dict[str, str]:
    """For each script's name, its address relative to the page's."""
    files = sorted(WEB.glob("*.js"))
    # Browsers may keep these files, so their address changes with their content.
    folder = serve_folder(WEB, hashlib.blake2b(b"".join(map(Path.read_bytes, files)), digest_size=8).hexdigest())
    return {file.stem: f"{folder}/{file.name}" for file in files}
