"""Every browser test rests on `outside` to notice a request that would leave the machine."""

import pytest


@pytest.mark.parametrize(
    ("script", "request_line"),
    [
        ("new Image().src = 'http://elsewhere.invalid/a.png'", "GET http://elsewhere.invalid/a.png HTTP/1.1"),
        ("fetch('https://elsewhere.invalid').catch(() => {})", "CONNECT elsewhere.invalid:443 HTTP/1.1"),
        ("new WebSocket('ws://elsewhere.invalid')", "CONNECT elsewhere.invalid:80 HTTP/1.1"),
    ],
)
def test_a_request_to_another_host_ends_at_the_proxy(page, server, outside, script, request_line):
    page.goto(f"{server}/_stcore/health")
    page.evaluate(f"void ({script})")
    assert outside.requests(seconds=30) == [request_line]
