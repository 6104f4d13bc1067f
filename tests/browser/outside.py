"""Notice a request that would leave the machine."""

import select


class Outside:
    """The browser's proxy for every host but 127.0.0.1. It notes what is asked for, and passes nothing on."""

    def __init__(self, listener):
        self._listener = listener
        self.proxy = {"server": f"127.0.0.1:{listener.getsockname()[1]}", "bypass": "<-loopback>,127.0.0.1"}

    def requests(self, seconds=0):
        """The first line of each since the last call. It waits that long for the first."""
        lines = []
        while select.select([self._listener], [], [], 0 if lines else seconds)[0]:
            with self._listener.accept()[0] as connection:
                has_asked = select.select([connection], [], [], seconds or 1)[0]
                lines.append(connection.recv(1000).decode().partition("\r")[0] if has_asked else "a connection")
        return lines
