"""The page's HTML, which loads the canvas at once, and draws the command's file before Streamlit has started.

`canvas/web/early.js` fetches that first picture and shows it, until the Slicer's canvas takes it over.
"""

import asyncio
from typing import Any

import streamlit as st
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from graphtools.formats.plumbing.progress import Progress
from graphtools.ui.head_start import FIRST_PICTURE, file_to_open
from graphtools.ui.streamlit_private import front_page, is_host_allowed
from graphtools.ui.web_folder import module_addresses

_UNCACHED = {"Cache-Control": "no-store"}


def routes() -> list[Route]:
    base = f"/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/")
    return [Route(f"{base}/", _page), Route(f"{base}/first-picture", _picture)]


def first_picture(file: str, progress: Progress) -> dict[str, Any] | None:
    """What the Slicer's canvas will be sent. The graph and its layout stay in the caches, where the page finds them."""
    from graphtools.session import is_session
    from graphtools.ui import graph_panel
    from graphtools.ui.state import OpenGraph, Pane, Source

    source = Source.of_path(file)
    return None if is_session(source.path) else graph_panel.early(Pane(OpenGraph.read(source, progress)))


async def _page(request: Request) -> Response:
    modules = module_addresses()
    links = "".join(f'<link rel="modulepreload" href="./{address}">' for address in modules.values())
    # An address with a query may name another graph, or work on this one.
    is_early = file_to_open() and FIRST_PICTURE.result is not None and not request.url.query
    shown = f'import("./{modules["early"]}").then((early) => early.default())' if is_early else None
    return HTMLResponse(front_page(links, shown), headers=_UNCACHED)


async def _picture(request: Request) -> Response:
    # A foreign site whose name resolves to this machine would come through the owner's own browser.
    if not is_host_allowed(request.headers.get("host")):
        return Response(status_code=403)
    result = FIRST_PICTURE.result
    return JSONResponse(result and await asyncio.shield(asyncio.wrap_future(result)), headers=_UNCACHED)
