"""What a program can depend on: the names that the manual shows with their parameters, flags, and JSON keys.

`surface.json` is this module's output under the last release. To pin a new one, run from its checkout:
`python -m tests.released.surface > tests/released/surface.json`.
"""

import contextlib
import inspect
import io
import json
import re
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from unittest import mock

from graphtools.cli.main import COMMANDS, main

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "sample_graphs"
_MODULES = """bisection bisection.against builder changes comparing dataflow drawing formats formats.atc matching
opmap registry runtime search session slicing timing"""
MODULES = ["graphtools", *(f"graphtools.{name}" for name in _MODULES.split())]

_GE, _ONNX = str(SAMPLES / "residual_network.json"), str(SAMPLES / "text_classifier.onnxtxt")
_FAILS_FROM_POOL = f"{sys.executable} -c 'import sys; sys.exit(\"head/pool\" in open(sys.argv[1]).read())' {{}}"
RUNS = {
    "info": ["info", _GE],
    "info --list": ["info", str(SAMPLES), "--list"],
    "slice": ["slice", _GE, "--cut", "block1/conv1", "--out", "halves"],
    "slice, ONNX": ["slice", _ONNX, "--cut", "activate"],
    "symbols": ["symbols", _GE],
    "convert": ["convert", _GE, "graph.txt"],
    "check": ["check", str(SAMPLES / "dataflow_broken.json")],
    "verify": ["verify", _ONNX, "--cut", "activate"],
    "verify, a chain": ["verify", _ONNX, "--parts", "2"],
    "suggest": ["suggest", _GE, "--by", "bytes"],
    "suggest --by shape": ["suggest", str(SAMPLES / "data_dependent_shape.json"), "--by", "shape"],
    "chain": ["chain", _GE, "--parts", "2", "--out", "pieces"],
    "bisect --check": ["bisect", _GE, "--check", _FAILS_FROM_POOL, "--out", "culprit"],
    "bisect --against": ["bisect", _ONNX, "--against", _ONNX],
    "map-ops": ["map-ops", str(SAMPLES / "small_convnet.json"), "--out", "graph.pb", "--explain"],
    "simulate": ["simulate", str(SAMPLES / "dataflow_pipeline.json"), "--trace", str(SAMPLES / "dataflow_trace.csv")],
}


def shown_words():
    """Every word that the user's manual sets as code."""
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    text = "".join(page.read_text() for page in pages if page.stem not in ("architecture", "benchmarks"))
    return set(re.findall(r"\w+", " ".join(re.findall(r"```.*?```|`[^`]+`", text, re.DOTALL))))


def public_names(module):
    shown = shown_words()
    return [name for name in module.__all__ if name in shown]


def find(name):
    """What `module:name` or `module:Class.member` stands for. A field without a default gives None."""
    module, _, path = name.partition(":")
    owner, _, member = path.partition(".")
    value = getattr(import_module(module), owner)
    assert not member or member in members(value), f"{name} is gone"
    return getattr(value, member, None) if member else value


def parameters(value):
    """`name`, with `=default` if it has one and `*` before it if it is keyword-only."""
    if not (callable(value) and (inspect.isroutine(value) or inspect.isclass(value))):
        return []
    try:
        listed = inspect.signature(value).parameters.values()
    except ValueError:
        return []
    return [_parameter(each) for each in listed if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)]


def _parameter(parameter):
    text = "*" * (parameter.kind is parameter.KEYWORD_ONLY) + parameter.name
    if parameter.default is parameter.empty:
        return text
    is_plain = isinstance(parameter.default, bool | int | float | str | tuple | None)
    return f"{text}={parameter.default!r}" if is_plain else f"{text}=..."


def members(value):
    """The public attributes that graphtools gives a class."""
    if not inspect.isclass(value):
        return []
    ours = [each for each in value.__mro__ if each.__module__.startswith("graphtools")]
    names = {name for each in ours for name in (*vars(each), *inspect.get_annotations(each))}
    return sorted(name for name in names if not name.startswith("_"))


def names():
    found, shown = {}, shown_words()
    for module in map(import_module, MODULES):
        for name in public_names(module):
            value = getattr(module, name)
            found[f"{module.__name__}:{name}"] = parameters(value)
            for member in sorted(shown.intersection(members(value))):
                found[f"{module.__name__}:{name}.{member}"] = parameters(getattr(value, member, None))
    return found


def flags(command):
    """Each flag and positional argument of a command, with its choices."""
    with mock.patch("argparse.ArgumentParser.print_help", autospec=True) as shown, contextlib.suppress(SystemExit):
        main([command, "--help"])
    actions = shown.call_args.args[0]._actions
    return {flag: list(each.choices or ()) for each in actions for flag in each.option_strings or [each.dest]}


def json_keys(run):
    """The path of every key that a run prints, such as `links[].tensor`."""
    printed = io.StringIO()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), contextlib.redirect_stdout(printed):
        main([*RUNS[run], "--json"])
    return key_paths(json.loads(printed.getvalue()))


def key_paths(value, path=""):
    if isinstance(value, dict):
        return {found for key, item in value.items() for found in {f"{path}.{key}", *key_paths(item, f"{path}.{key}")}}
    return {found for item in value for found in key_paths(item, f"{path}[]")} if isinstance(value, list) else set()


if __name__ == "__main__":
    sections = {
        "names": names(),
        "flags": {command: flags(command) for command in COMMANDS},
        "json": {run: sorted(json_keys(run)) for run in RUNS},
    }
    lines = {
        title: ",\n".join(f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in section.items())
        for title, section in sections.items()
    }
    print("{\n" + ",\n".join(f' "{title}": {{\n{text}\n }}' for title, text in lines.items()) + "\n}")
