"""The `atc` command line for a file, ready to paste into a POSIX shell."""

import os
import shlex
from pathlib import Path

from graphtools.formats.atc.obstacles import graph_inputs, input_shape, named_layouts
from graphtools.model import Descriptor, Graph, NamedAttrs

_INPUT_FORMATS = ("NCHW", "NHWC", "NCDHW", "NDHWC")


def model_command(graph: Graph, path: Path) -> str:
    inputs = graph_inputs(graph)
    options = {"framework": "1", "model": str(path), "output": _output(path)}
    if inputs:
        options["input_format"] = next((each for each in named_layouts(inputs) if each in _INPUT_FORMATS), "ND")
    return _command(graph, options)


def graphdef_command(graph: Graph, inputs: dict[str, Descriptor], outputs: list[str], path: Path) -> str:
    options = {"framework": "3", "model": str(path), "output": _output(path)}
    shaped = {name: each for name, each in inputs.items() if each.shape}
    options |= {"input_shape": input_shape(shaped, "-1"), "out_nodes": ";".join(dict.fromkeys(outputs))}
    return _command(graph, {name: value for name, value in options.items() if value})


def single_op_command(graph: Graph, path: Path) -> str:
    return _command(graph, {"singleop": str(path), "output": _output(path)})


def _output(path: Path) -> str:
    """Not the bare stem: `model.om` may be the very file that `model.air` was cut from."""
    return str(path.with_name(f"{path.stem}_compiled"))


def _command(graph: Graph, options: dict[str, str]) -> str:
    model = graph.extras.get("ge.model.attrs")
    chip = model.attrs.get("soc_version") if isinstance(model, NamedAttrs) else None
    words = [f"--{name}={_quoted(value)}" for name, value in options.items()]
    # The shell stops with a message if the variable is not set.
    soc = _quoted(chip) if isinstance(chip, str) and chip else '"${SOC_VERSION:?}"'
    return " ".join(["atc", *words, f"--soc_version={soc}"])


def _quoted(text: str) -> str:
    """One shell word, on one line, with no control code that a terminal would act on."""
    if text.isprintable():
        return shlex.quote(text)
    plain = (chr(byte) if 32 <= byte < 127 and byte not in b"\\'" else f"\\{byte:03o}" for byte in os.fsencode(text))
    return f"$'{''.join(plain)}'"
