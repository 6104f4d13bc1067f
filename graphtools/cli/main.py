"""Parse the command line, run one command, and turn its errors into a message and an exit code."""

import argparse
import gc
import io
import sys
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from importlib import import_module

from graphtools.cli.hints import flag_hint
from graphtools.cli.process import drop_unwritten_output, exit_on_signals
from graphtools.cli.repeats import warn_of_repeats
from graphtools.cli.running import add_runtime_arguments, chosen_runtime, prepare_to_run
from graphtools.cli.terminal import complain, printing_notes
from graphtools.errors import FormatError, GraphToolsError

COMMANDS = {
    "ui": "serve the app on 127.0.0.1 (the default)",
    "info": "count a graph's nodes, edges and op types",
    "slice": "cut a graph into a sliced and a remaining half",
    "extract": "take a region out as a graph of its own",
    "symbols": "list the ports that carry the same value",
    "convert": "write a graph in another format, or as a picture",
    "check": "find what is wrong with a graph",
    "verify": "prove that the halves of a cut add up to the graph",
    "suggest": "find a cut: where shapes break, or where the fewest bytes cross",
    "chain": "cut a graph into pieces that run one after another",
    "memory": "show the peak of live bytes, the weights and operations, and a compiled graph's plan",
    "bisect": "find the first faulty node",
    "diff": "show what was added, removed, fused or changed between two graphs",
    "history": "follow a run's dumps, or one node, from stage to stage",
    "compare": "measure every tensor of a model, alone or against a twin or a device",
    "repair": "mend a float16, quantised or edited twin by restoring a few nodes",
    "profile": "show where the time goes, from a profile or by running an ONNX model",
    "map-ops": "convert operators between GE and TensorFlow",
    "simulate": "run a message trace through a dataflow graph",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv) or ["ui"]
    arguments = argparse.Namespace(command=words[0])
    if argv is None:
        exit_on_signals()
    try:
        try:
            if argv is None:
                prepare_to_run(words)
            return _run(_parser(words[0]).parse_args(words, arguments), owns_process=argv is None)
        finally:
            sys.stdout.flush()
    except GraphToolsError as error:
        file = getattr(arguments, "file", None)
        is_placed = not file or isinstance(error, FormatError)
        return _fail((str(error) if is_placed else f"{file}: {error}") + flag_hint(error, arguments))
    except MemoryError:
        return _fail(f"{getattr(arguments, 'file', arguments.command)}: there is not enough memory for this.")
    except BrokenPipeError:
        drop_unwritten_output()
        return 0
    except OSError as error:  # readers and writers of files turn theirs into a FormatError
        place = f"{error.filename}" if error.filename else "standard output cannot be written"
        return _fail(f"{place}: {error.strerror or error}.")
    except KeyboardInterrupt:
        return 130


def _run(arguments: argparse.Namespace, *, owns_process: bool) -> int:
    from graphtools.formats.plumbing.ledger import keeping_ledger

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if owns_process:
        # A graph is many small objects and no garbage; frequent collections would only walk it again.
        gc.set_threshold(5_000_000)
    notes = nullcontext() if arguments.command == "ui" else printing_notes()
    with keeping_ledger() as ledger, notes, chosen_runtime(arguments):
        code: int = arguments.run(arguments)
    for warning in ledger.warnings:
        complain("warning", warning)
    if owns_process:
        gc.freeze()  # or Python takes the graph apart, object by object, before it exits
    return code


def _fail(message: str) -> int:
    with suppress(OSError):
        complain("error", message)
    drop_unwritten_output()
    return 2


def _parser(wanted: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="graphtools", description="Cut compute graphs, and see what crosses.")
    if wanted == "--version":  # looking it up is slow
        from importlib.metadata import version

        parser.add_argument("--version", action="version", version=f"graphtools {version('graph-slicer')}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")
        # Only the command that runs is imported, with the libraries that it needs.
        if name == wanted:
            module = import_module(f"graphtools.cli.{name.replace('-', '_')}")
            warn_of_repeats(command)
            module.add_arguments(command)
            add_runtime_arguments(name, command)
            command.set_defaults(run=module.run)
    return parser
