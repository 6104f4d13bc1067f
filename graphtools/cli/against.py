"""The flags with which `compare`, `bisect` and `repair` name the other side, the inputs and the target."""

from argparse import ArgumentParser, Namespace
from typing import Any

from graphtools import Graph, load
from graphtools.cli.options import dimension, read_samples
from graphtools.cli.running import RUNTIMES

SIDES = f"an ONNX twin, a folder with a device's dump or .npy files, or a runtime: {RUNTIMES}"
SETTINGS = ("samples", "seed", "rtol", "atol", "sqnr")


def add_setting_arguments(parser: ArgumentParser, *, is_repair: bool = False) -> None:
    """Each is None unless it is given."""
    add = parser.add_argument_group("comparing ONNX values").add_argument
    add("--inputs", action="append", metavar="X", help="real inputs: .npz, .npy, JSON or test_data_set_N; repeatable")
    add("--samples", type=int, metavar="N", help=f"else so many seeded ones (default: {6 if is_repair else 3})")
    add("--seed", type=int, metavar="N", help="their seed (default: 0)")
    add("--dim", type=dimension, action="append", metavar="NAME=N", help="fix a symbolic dimension; repeatable")
    add("--sqnr", type=float, metavar="DB", help="a target for the outputs' signal-to-noise ratio")
    if not is_repair:
        add("--rtol", type=float, metavar="X", help="relative tolerance (default: 1e-4, and rounding is allowed for)")
        add("--atol", type=float, metavar="X", help="absolute tolerance (default: 1e-5 of a tensor's mean magnitude)")
        add("--compiled", metavar="GRAPH", help="with a folder: the graph that the device ran")


def setting_from(arguments: Namespace, model: Graph) -> dict[str, Any]:
    """The keyword arguments for a comparison."""
    given = {name: value for name in SETTINGS if (value := getattr(arguments, name, None)) is not None}
    return given | {"inputs": read_samples(model, arguments.inputs or ()), "sizes": dict(arguments.dim or ())}


def side_from(arguments: Namespace) -> Any:
    from graphtools.comparing import other_side

    compiled = load(arguments.compiled) if arguments.compiled else None
    return other_side(arguments.against or "", compiled) if arguments.against or compiled else None
