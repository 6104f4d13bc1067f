"""Middleware that refuses every request and websocket but the owner's."""

import os
import secrets

from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from graphtools.ui.access.peer import peer_uid

_REFUSAL = """graphtools cannot tell that you are the account that started this server, so it does not let you in.

If you started it, open the address with "?token=" that it printed in its terminal.
If someone else did, start your own with: graphtools ui
"""
# A proxy's socket says nothing of who is behind it. uvicorn also takes the client's address from X-Forwarded-For.
_PROXY_HEADERS = ("x-forwarded-for", "x-forwarded-host", "x-real-ip", "forwarded")


class OwnerOnly:
    """Admits a connection that this process's account made, or that shows the token in its address or a cookie."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app if scope["type"] == "lifespan" else self._answer(HTTPConnection(scope))
        await answer(scope, receive, send)

    def _answer(self, connection: HTTPConnection) -> ASGIApp:
        is_http, is_owner = connection.scope["type"] == "http", _is_owner(connection)
        cookie = _cookie_name(connection)
        if is_http and self._is_token(connection.query_params.get("token")):
            # The token leaves the address, so that a copied link does not give it away.
            redirect = RedirectResponse(connection.url.remove_query_params("token"), 303)
            if not is_owner:  # a browser shows its cookies to every port of a host, so none is set without need
                redirect.set_cookie(cookie, self._token, httponly=True, samesite="lax")
            return redirect
        if is_owner or self._is_token(connection.cookies.get(cookie)):
            return self._app
        return PlainTextResponse(_REFUSAL, 403) if is_http else _refuse_websocket

    def _is_token(self, given: str | None) -> bool:
        return given is not None and secrets.compare_digest(given.encode(), self._token.encode())


def _is_owner(connection: HTTPConnection) -> bool:
    client, server = connection.scope.get("client"), connection.scope.get("server")
    if not client or not server or any(header in connection.headers for header in _PROXY_HEADERS):
        return False
    uid = peer_uid(client, server)
    return uid is not None and uid == os.geteuid()


def _cookie_name(connection: HTTPConnection) -> str:
    """One name for each port that the browser sees, so that two servers do not log each other out."""
    port = connection.headers.get("host", "").rpartition(":")[2]
    return f"graphtools_{port}" if port.isascii() and port.isdigit() else "graphtools"


async def _refuse_websocket(scope: Scope, receive: Receive, send: Send) -> None:
    await send({"type": "websocket.close"})
