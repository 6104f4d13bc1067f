"""The flag that an error's remedy calls for. The core names none, because the page shows its messages too."""

from argparse import Namespace

# By `GraphToolsError.option`, then by the argument that a command must have. The first that it has counts.
_HINTS = {
    "member": {
        "other_dump": "Use --dump, or --other-dump for the second file; `info --list` shows them all.",
        "dump": "Use --dump; `info --list` shows them all.",
    },
    "subgraph": {"graph": "Name it with --graph."},
    "inputs": {"dim": "Use --inputs, or --dim NAME=N.", "inputs": "Use --inputs."},
    "type": {"types": "Use --type TENSOR=TYPE, such as x=float32[1,8]."},
    "timeout": {"timeout": "Give more with --timeout."},
    "exact": {"exact": "For that, leave out --exact."},
}


def flag_hint(error: BaseException | None, arguments: Namespace) -> str:
    """A sentence to follow the error's message, or nothing. The error may wrap the one that knows."""
    while error:
        for argument, hint in _HINTS.get(getattr(error, "option", ""), {}).items():
            if argument in arguments:
                return f" {hint}"
        error = error.__cause__
    return ""
