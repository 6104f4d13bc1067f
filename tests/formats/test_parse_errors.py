"""A refusal names the likely causes, and must not change in kind when protobuf's words do."""

import pytest

from graphtools import FormatError
from graphtools.formats.ge.schema import ModelDef
from graphtools.formats.plumbing.parse_errors import PlacedError, text_error
from graphtools.formats.plumbing.protobuf import parse_binary
from tests.formats.ge.files import model, saved, sized

WHOLE = model().SerializeToString()


def nested(levels):
    message = ModelDef()
    holder = message
    for _ in range(levels):
        holder = holder.attr["k"].func
    holder.name = "deepest"
    return message.SerializeToString()


@pytest.mark.parametrize(
    ("cause", "data"),
    [
        ("not UTF-8", WHOLE.replace(b"scale", b"sc\xffle")),
        ("damaged or cut short", WHOLE[:-3]),
        ("damaged or cut short", WHOLE + b"\0"),
        ("damaged or cut short", WHOLE + sized(7, sized(6, b"\x0a\x7fx"))),
        ("levels of nesting", nested(34)),
        ("levels of nesting", nested(200)),
    ],
    ids=["name", "end", "tag", "inner length", "just too deep", "far too deep"],
)
def test_a_binary_fault_is_among_the_causes_named(cause, data):
    with pytest.raises(FormatError, match=cause):
        parse_binary(ModelDef, data)


@pytest.mark.parametrize(
    ("text", "place", "kind"),
    [
        ('a: "' + "{" * 101 + '" # ' + "{" * 101 + "\nb: c\n", "2:4", PlacedError),
        ("\ufeffa { b", "1:6", FormatError),
    ],
    ids=["brackets that open nothing", "cut short"],
)
def test_text_faults_are_told_apart_in_any_language(text, place, kind, tmp_path):
    assert type(text_error(f"input:{place}: Unerwartet.", 1, saved(tmp_path, text.encode()))) is kind
