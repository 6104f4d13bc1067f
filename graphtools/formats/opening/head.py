"""The start of a file, in the forms in which formats are told apart."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TypeAlias

from graphtools.formats.plumbing.wire import Buffer, Span, fields, mapped

HEAD_BYTES = 1 << 16

Outline: TypeAlias = dict[tuple[int, int], Span]
"""The first field of each number and wire type in a binary protobuf message."""

_TEXT_TOKEN = re.compile(
    r"""\#.*|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|(?P<name>\w++)(?=\s*+[:{<])|\w+"""
    r"|(?P<open>[{<])|(?P<close>[}>])"
)
_JSON_TOKEN = re.compile(r'"(?P<name>(?:[^"\\]|\\.)*+)"\s*+:|"(?:[^"\\]|\\.)*+"?|(?P<open>\{)|(?P<close>\})')


class Head:
    """What a format's `recognise` is shown: the file's `path`, its first 64 KiB as `data`, and those as `text`."""

    def __init__(self, path: Path, data: bytes, binary: Buffer) -> None:
        self.path, self.data = path, data
        self.binary = binary
        """The whole file, read only where it is touched. Empty for a text file."""
        self._outlines: dict[Span, Outline] = {}

    @cached_property
    def text(self) -> str:
        """Without a byte order mark or leading white space."""
        return self.data.decode("utf-8-sig", errors="replace").lstrip()

    @cached_property
    def is_json(self) -> bool:
        return bool(re.match(r"\{|\[\s*[\[{\]]", self.text))

    @cached_property
    def json_keys(self) -> set[str]:
        """The dotted keys that JSON uses, to three levels, such as `nodes.type`."""
        return _names(self.text.partition("{")[2], _JSON_TOKEN) if self.is_json else set()

    @cached_property
    def text_fields(self) -> set[str]:
        """The dotted field names that protobuf text uses, to three levels, such as `graph.op`."""
        # Logs and source code mention these names too, but do not start with a field.
        return _names(self.text, _TEXT_TOKEN) if re.match(r"(?:\s|\#.*\n)*+\w+\s*[:{<]", self.text) else set()

    def outline(self, message: Span | None = None) -> Outline:
        """Of a message inside a binary file, or of the whole file."""
        message = message or Span(0, len(self.binary))
        if message not in self._outlines:
            found = list(islice(fields(self.binary, message), 20_000))
            self._outlines[message] = {(number, wire_type): span for number, wire_type, span in reversed(found)}
        return self._outlines[message]


def first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(HEAD_BYTES)


@contextmanager
def head_of(path: Path) -> Iterator[Head]:
    data = first_bytes(path)
    with mapped(path) if re.search(rb"[\x00-\x08\x0e-\x1f]", data) else nullcontext(b"") as binary:
        yield Head(path, data, binary)


def _names(text: str, tokens: re.Pattern[str]) -> set[str]:
    names, last = set(), ""
    nesting: list[str] = []
    for token in tokens.finditer(text):
        if token.lastgroup == "name":
            last = token["name"]
            if len(nesting) < 3:
                names.add(".".join([*nesting, last]))
        elif token.lastgroup == "open":
            nesting.append(last)
        elif token.lastgroup == "close" and nesting:
            # The next item of a list has the same name.
            last = nesting.pop()
    return names
