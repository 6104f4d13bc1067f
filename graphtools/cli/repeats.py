"""Say so when a later value of a flag takes the place of an earlier one."""

from argparse import Action, ArgumentParser, Namespace
from typing import Any

from graphtools.cli.terminal import complain


def warn_of_repeats(parser: ArgumentParser) -> None:
    """Call this before any flag is added. A script may repeat a flag to override it, so that is no error."""
    for name, action in ((None, _Store), ("store", _Store), ("append", _Append)):
        parser.register("action", name, action)


class _Store(Action):
    _is_given = False

    def __call__(self, _: ArgumentParser, arguments: Namespace, value: Any, flag: str | None = None) -> None:
        if self._is_given and (earlier := getattr(arguments, self.dest)) != value:
            complain("warning", f"{flag} takes one value, so {value!r} is used and {earlier!r} is not.")
        self._is_given = True
        setattr(arguments, self.dest, value)


class _Append(Action):
    """A value that is a pair is a setting, NAME=VALUE, and one name has one value."""

    def __call__(self, _: ArgumentParser, arguments: Namespace, value: Any, flag: str | None = None) -> None:
        given = getattr(arguments, self.dest) or []
        if isinstance(value, tuple) and len(value) == 2:
            name, setting = value
            if (earlier := dict(given).get(name, setting)) != setting:
                complain("warning", f"{flag} sets {name!r} twice, so {setting!r} is used and {earlier!r} is not.")
        setattr(arguments, self.dest, [*given, value])
