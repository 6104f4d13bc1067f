"""Only the account that started the server gets in, unless it hands out the token."""

import os
import re
import signal
import socket
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from graphtools.ui.access.peer import can_tell_peers, peer_uid
from tests.browser.driver import free_port

pytestmark = pytest.mark.skipif(not can_tell_peers(), reason="this system cannot tell who owns a socket")
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as a second account")

OTHER_UID = 12345
APP = Path(__file__).parents[2] / "app.py"
COMMANDS = {
    "graphtools ui": ["graphtools", "ui", "--no-browser", "--port"],
    "streamlit run": ["streamlit", "run", str(APP), "--server.headless=true", "--server.port"],
}
WEBSOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}
REQUESTS = [
    ("GET", "/", {}),
    ("GET", "/_stcore/stream", WEBSOCKET),
    ("GET", "/media/download.bin", {}),
    ("PUT", "/_stcore/upload_file/session/file", {}),
    ("GET", "/component/canvas/main.js", {}),
    ("GET", "/first-picture", {}),
]


def socket_of(uid, family=socket.AF_INET):
    """A socket belongs to the account that made it."""
    own = os.geteuid()
    os.seteuid(uid)
    try:
        return socket.socket(family)
    finally:
        os.seteuid(own)


def ask(address, method="GET", path="/", headers=None, uid=None):
    connection = HTTPConnection(address.hostname, address.port)
    with socket_of(os.geteuid() if uid is None else uid) as connection.sock:
        connection.sock.connect((address.hostname, address.port))
        connection.request(method, path, headers=headers or {})
        response = connection.getresponse()
        return response.status, response.headers, response.read().decode()


@pytest.fixture(scope="module", params=COMMANDS)
def address(request):
    """The printed address, with its token. No test has opened the page, so the guard does not wait for a first run."""
    command = [sys.executable, "-m", *COMMANDS[request.param], str(free_port())]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield urlsplit(next(found[0] for line in server.stdout if (found := re.search(r"http\S+token=\S+", line))))
        finally:
            server.terminate()
        assert server.wait(30) != -signal.SIGTERM, "an exit by the signal leaves uploads and workers behind"


def test_the_owner_needs_no_token_and_gets_no_cookie(address):
    assert [ask(address, *each)[0] for each in REQUESTS[:3]] == [200, 101, 404]
    status, headers, _ = ask(address, path=f"/?{address.query}")
    assert (status, headers["set-cookie"]) == (303, None)


@as_root
def test_another_account_is_refused_everywhere_and_told_what_to_do(address):
    for method, path, headers in REQUESTS:
        status, _, text = ask(address, method, path, headers, OTHER_UID)
        assert status == 403
        assert headers or "start your own with: graphtools ui" in text


@as_root
def test_the_token_admits_another_account(address):
    status, headers, _ = ask(address, path=f"/build?desk=a&{address.query}", uid=OTHER_UID)
    assert (status, headers["location"]) == (303, f"http://{address.netloc}/build?desk=a")
    cookie = headers["set-cookie"].partition(";")[0]
    answers = [ask(address, method, path, more | {"Cookie": cookie}, OTHER_UID) for method, path, more in REQUESTS[:3]]
    assert [status for status, *_ in answers] == [200, 101, 404]
    assert ask(address, headers={"Cookie": cookie[:-1]}, uid=OTHER_UID)[0] == 403
    assert ask(address, path="/?token=%C3%A9", uid=OTHER_UID)[0] == 403


def test_a_foreign_site_that_resolves_to_this_machine_gets_no_picture(address):
    assert ask(address, path="/first-picture")[0] == 200
    assert ask(address, path="/first-picture", headers={"Host": f"elsewhere.invalid:{address.port}"})[0] == 403


def test_a_forwarded_request_is_not_taken_for_the_owners(address):
    with socket.create_connection((address.hostname, address.port)) as owners:
        forwarded = {"X-Forwarded-For": "{}:{}".format(*owners.getsockname())}
        assert ask(address, headers=forwarded)[0] == 403


@as_root
def test_a_socket_has_an_owner_only_while_it_is_open():
    with socket.create_server(("127.0.0.1", 0)) as server:
        with socket_of(OTHER_UID) as client:
            client.connect(server.getsockname())
            ends = client.getsockname(), server.getsockname()
            assert peer_uid(*ends) == OTHER_UID
        assert peer_uid(*ends) is None
        assert peer_uid(*reversed(ends)) is None
