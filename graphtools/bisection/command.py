"""A command as the judge, with the exit codes of `git bisect run`."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from threading import Thread
from typing import IO, Any

from graphtools.bisection.probes import Probe
from graphtools.bisection.search import Judge, Judgement, Verdict
from graphtools.errors import GraphToolsError
from graphtools.formats.atc import for_atc
from graphtools.formats.plumbing.scratch import Scratch, require_room, writing_scratch

DEFAULT_TIMEOUT = 600.0
_CANNOT_TELL = 125
_TAIL_BYTES = 300


def command_judge(
    command: str,
    *,
    timeout: float = DEFAULT_TIMEOUT,
    on_timeout: Verdict = "skip",
    feeds: Mapping[str, Any] | None = None,
    run: bool = True,
    format: str | None = None,
) -> Judge:
    """Run the command on each probe, whose path takes the place of `{}`. Exit 0 is good, 125 skip, all else bad.

    The command is split as a shell would split it, but no shell runs. `feeds`, `run` and `format` go to
    `Probe.save`.

    >>> from graphtools import load_sample
    >>> from graphtools.bisection import bisect
    >>> rejects_add = "import sys; sys.exit('block1/add' in open(sys.argv[1]).read())"
    >>> judge = command_judge(shlex.join([sys.executable, "-c", rejects_add, "{}"]))
    >>> bisect(load_sample("residual_network"), judge).culprit
    'block1/add'
    """
    words = _split(command)
    if not 0 < timeout < float("inf"):
        raise GraphToolsError(f"the time limit must be a positive number of seconds, not {timeout:g}.")

    def judge(probe: Probe) -> Judgement:
        with Scratch() as folder, writing_scratch(), tempfile.TemporaryFile() as output:
            path = probe.save(folder, feeds, run=run, format=format)
            code = _run([word.replace("{}", str(path)) for word in words], output, timeout)
            if code != 0:  # a judge that cannot write fails whatever the probe is
                require_room(folder)
            if code is None:
                return Judgement(on_timeout, f"stopped after {timeout:g} s")
            if code == 0:
                return Judgement("good", "exit 0")
            ending = f"exit {code}" if code > 0 else f"killed by signal {-code}"
            said = _last_line(output).replace(f"{folder}{os.sep}", "")
            detail = f"{ending}: {said}" if said else ending
            if format and (cause := _unfit_by_cutting(probe)):
                return Judgement("skip", f"{detail}, which may be for this cause alone: {cause}")
            return Judgement("skip" if code == _CANNOT_TELL else "bad", detail)

    return judge


def _unfit_by_cutting(probe: Probe) -> str | None:
    """An error for ATC of a kind that the whole graph does not have. A failure then says nothing of the fault."""
    inherited = {error.rule for error in for_atc(probe.source).errors}
    return next((error.message for error in for_atc(probe.graph).errors if error.rule not in inherited), None)


def _split(command: str) -> list[str]:
    try:
        words = shlex.split(command.replace("\\", "\\\\") if sys.platform == "win32" else command)
    except ValueError as error:
        raise GraphToolsError(f"the command cannot be split into words: {str(error).lower()}.") from error
    if not any("{}" in word for word in words):
        raise GraphToolsError("the command has no {}. Put one where the probe's path belongs.")
    # Passed on as arguments, these would make every probe fail, or pass, for the wrong reason.
    if operator := next((word for word in words if word in ("|", "||", "&&", ">", ">>", "2>&1")), None):
        raise GraphToolsError(f"the command runs without a shell, so {operator} has no meaning. Put it in a script.")
    if not shutil.which(words[0]):
        raise GraphToolsError(f"the command {words[0]!r} is not found, or is not executable.")
    return words


def _run(words: list[str], output: IO[bytes], timeout: float) -> int | None:
    """The exit code, or None if time ran out. Nothing that the command started outlives it."""
    started: Future[subprocess.Popen[bytes]] = Future()

    def start() -> None:
        if started.set_running_or_notify_cancel():
            try:
                streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": subprocess.STDOUT}
                started.set_result(subprocess.Popen(words, start_new_session=True, **streams))
            except Exception as error:
                started.set_exception(error)

    try:
        # In a thread, where no signal can arrive between the start of the process and our knowing of it.
        Thread(target=start).start()
        return started.result().wait(timeout)
    except OSError as error:
        raise GraphToolsError(f"the command {words[0]!r} cannot be started: {error.strerror}.") from error
    except subprocess.TimeoutExpired:
        return None
    finally:
        if not started.cancel() and not started.exception():
            _kill(started.result())


def _kill(process: "subprocess.Popen[bytes]") -> None:
    if sys.platform == "win32":
        process.kill()
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _last_line(output: IO[bytes]) -> str:
    output.seek(max(0, output.seek(0, os.SEEK_END) - _TAIL_BYTES))
    return output.read().decode(errors="replace").strip().rpartition("\n")[2].strip()
