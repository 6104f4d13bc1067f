"""Opens work from when each view had its own inputs and other side.

Where the views differed, the first one's setting becomes the shared one. The others are set aside, and stay on offer.
"""

import json
from collections.abc import Mapping
from typing import Any

from graphtools.ui.state.journal import Journal, Key
from graphtools.ui.state.notes import Notes

BY_HAND, BY_RUNNING = JUDGES = "By hand", "Against the other side"
_ASIDE = "set aside "
_SETTINGS = {
    "error": ("against", "twin", "folder", "compiled", "inputs", "rtol", "atol", "samples"),
    "bisect": ("against", "twin", "inputs", "rtol", "atol", "samples"),
    "verify": ("inputs",),
    "time": ("inputs",),
}
_OLD = {
    f"{view}_{setting}{ending}": (view, setting, ending)
    for view, settings in _SETTINGS.items()
    for setting in settings
    for ending in ("", "_path")
}
_OLD_JUDGES = {"Against a twin": "A twin", "Against the optimiser": "A runtime"}

Values = dict[Key, Any]


def share_setups(journal: Journal) -> None:
    """Move the old settings to their new names. The steps of Undo follow them."""
    now = _with_sides(journal.values)
    for section, name in list(now):
        if name in ("error_twin", "error_twin_path"):  # a twin was the default, which was not written down
            now.setdefault((section, "error_against"), "A twin")
    stacks = journal.done, journal.undone
    done, undone = ([step._replace(values=_with_sides(step.values)) for step in each] for each in stacks)
    names = _new_names(now, [key for step in (*done, *undone) for key in step.values])

    def renamed(values: Values) -> Values:
        return {key: value for key, value in values.items() if key not in names} | {
            names[key]: value for key, value in values.items() if key in names
        }

    for key, value in (dict.fromkeys(journal.values) | renamed(now)).items():
        if value is not journal.values.get(key):
            journal.set(key, value)
    journal.done, journal.undone = (
        tuple(step._replace(values=renamed(step.values)) for step in each) for each in (done, undone)
    )


def _with_sides(values: Mapping[Key, Any]) -> Values:
    """Error and Bisect each had their own words for the kind of other side."""
    changed = dict(values)
    for (section, name), value in values.items():
        if name == "error_way":
            del changed[section, name]
            changed[section, "error_against"] = "A runtime" if value == "The optimiser" else value
        elif name == "bisect_judge" and isinstance(value, str) and value in _OLD_JUDGES:
            changed |= {(section, name): BY_RUNNING, (section, "bisect_against"): _OLD_JUDGES[value]}
    return changed


def _new_names(now: Values, in_steps: list[Key]) -> dict[Key, Key]:
    old = [key for key in dict.fromkeys([*now, *in_steps]) if key[1] in _OLD and key[0].startswith("[")]
    scopes = {section: json.loads(section) for section, _ in old}
    old.sort(key=lambda key: (key not in now, scopes[key[0]][1] is not None, list(_OLD).index(key[1])))
    first: dict[Key, str] = {}
    names = {}
    for key in old:
        (run, subgraph, _), (view, setting, ending) = scopes[key[0]], _OLD[key[1]]
        root, owner = json.dumps([run, None, None]), view.title() + ("" if subgraph is None else f" in {subgraph}")
        aside = "" if first.setdefault((root, setting), owner) == owner else f"{_ASIDE}{owner} "
        names[key] = root, f"{aside}run_{setting}{ending}"
    return names


def set_aside(notes: Notes) -> dict[str, dict[str, Any]]:
    """By the view that had them, the settings that differ from the shared ones."""
    found: dict[str, dict[str, Any]] = {}
    for name, value in notes.items():
        owner, _, own = name.removeprefix(_ASIDE).rpartition(" ")
        if name.startswith(_ASIDE) and own.startswith("run_") and notes.get(own) != value:
            found.setdefault(owner, {})[own] = value
    return found


def bring_back(notes: Notes, owner: str) -> None:
    """Make these the shared settings. Those that they replace are set aside in turn."""
    wanted = set_aside(notes).get(owner, {})
    names = {name.removesuffix("_path") + ending for name in wanted for ending in ("", "_path")}
    with notes.step(f"bringing back the settings of {owner}"):
        for name in names:
            replaced = notes.get(name)
            notes.update({name: wanted.get(name), f"{_ASIDE}{owner} {name}": None})
            notes[f"{_ASIDE}the views before {owner} {name}"] = replaced
