"""The flags of every command that runs a model: in which runtime, and for how long."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

from graphtools.errors import GraphToolsError, listing

_MAY_RUN = {"slice", "extract", "suggest", "chain", "diff", "memory"}
_ALWAYS_RUN = {"verify", "bisect", "compare", "profile", "repair"}
RUNTIMES = "optimized[:basic|extended|all], openvino[:DEVICE], provider:NAME"


def add_runtime_arguments(command: str, parser: ArgumentParser) -> None:
    if command in _MAY_RUN | _ALWAYS_RUN:
        group = parser.add_argument_group("running FILE, if it is an ONNX model")
        for_check = "; 600 for a probe's command" if command == "bisect" else ""
        group.add_argument("--timeout", type=float, metavar="S", help=f"seconds for one run (default: 120{for_check})")
        if command not in ("diff", "repair"):
            group.add_argument("--runtime", metavar="NAME", help=f"{RUNTIMES} (default: onnxruntime, not optimised)")


def prepare_to_run(words: Sequence[str]) -> None:
    """If this command line will run a model, have a worker start while the command's own modules load."""
    if words[0] in _ALWAYS_RUN and any(word.lower().endswith(".onnx") for word in words):
        from graphtools.runtime.allocator import keep_freed_memory
        from graphtools.runtime.worker import warm_up

        keep_freed_memory()
        warm_up()


def chosen_runtime(arguments: Namespace) -> AbstractContextManager[None]:
    """Within this, models run as the flags say."""
    word, seconds = getattr(arguments, "runtime", None), getattr(arguments, "timeout", None)
    if word is None and seconds is None:
        return nullcontext()
    from graphtools.runtime.engines import installed
    from graphtools.runtime.side import Runtime, running_in

    if not (runtime := Runtime.named(word or "onnxruntime")):
        raise GraphToolsError(f"there is no runtime {word!r}. Choose from {listing(installed(), 20)}.")
    return running_in(runtime if seconds is None else replace(runtime, timeout=seconds))
