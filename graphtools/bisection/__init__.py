"""Find the first faulty node by judging ever closer cuts. `graphtools.bisection.against` judges by comparison."""

from graphtools.bisection.command import DEFAULT_TIMEOUT, command_judge
from graphtools.bisection.probes import Probe
from graphtools.bisection.report import check_report_folder, probe_bytes, probe_ending, save_report, zip_report
from graphtools.bisection.reproducer import Reproducer, reproduce
from graphtools.bisection.search import VERDICTS, Bisection, Judge, Judgement, Trial, Verdict, bisect

__all__ = [
    "DEFAULT_TIMEOUT",
    "VERDICTS",
    "Bisection",
    "Judge",
    "Judgement",
    "Probe",
    "Reproducer",
    "Trial",
    "Verdict",
    "bisect",
    "check_report_folder",
    "command_judge",
    "probe_bytes",
    "probe_ending",
    "reproduce",
    "save_report",
    "zip_report",
]
