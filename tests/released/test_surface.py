"""What the last release's manual shows keeps working."""

import json
from pathlib import Path

import pytest

from tests.released import surface

RELEASED = json.loads(Path(__file__).with_name("surface.json").read_text())


def test_names_and_parameters():
    now = {name: surface.parameters(surface.find(name)) for name in RELEASED["names"]}
    assert {name: now[name] for name, old in RELEASED["names"].items() if not accepts(now[name], old)} == {}


def accepts(new, old):
    """Whether every call that fits the old parameters means the same under the new."""

    def kept(parameter, among):
        return parameter in among or ("=" not in parameter and any(each.startswith(f"{parameter}=") for each in among))

    positional = [each for each in old if not each.startswith("*")]
    old_names = {each.lstrip("*").partition("=")[0] for each in old}
    return (
        all(kept(each, new[number : number + 1]) for number, each in enumerate(positional))
        and all(kept(each.lstrip("*"), [other.lstrip("*") for other in new]) for each in old)
        and all("=" in each or each.lstrip("*") in old_names for each in new)
    )


@pytest.mark.parametrize("new", [["b", "a=1"], ["a"], ["a", "b=2"], ["a", "*b=1"], ["a", "b=1", "c"]])
def test_a_break_is_noticed(new):
    assert accepts(["a=0", "b=1", "*c=2"], ["a", "b=1"])
    assert not accepts(new, ["a", "b=1"])


@pytest.mark.parametrize("command", RELEASED["flags"])
def test_flags(command):
    now = surface.flags(command)
    for flag, choices in RELEASED["flags"][command].items():
        assert flag in now
        assert not now[flag] or set(choices) <= set(now[flag])


@pytest.mark.parametrize("run", RELEASED["json"])
def test_json_keys(run):
    assert not set(RELEASED["json"][run]) - surface.json_keys(run)
