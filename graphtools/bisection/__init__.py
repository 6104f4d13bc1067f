"""Find the first faulty node by judging ever closer cuts. `graphtools.bisection.against` judges by comparison."""

from graphtools.bisection.command import DEFAULT_TIMEOUT as DEFAULT_TIMEOUT
from graphtools.bisection.command import command_judge
from graphtools.bisection.probes import Probe
from graphtools.bisection.report import check_report_folder as check_report_folder
from graphtools.bisection.report import probe_bytes, probe_ending, save_report, zip_report
from graphtools.bisection.reproducer import Reproducer as Reproducer
from graphtools.bisection.reproducer import reproduce
from graphtools.bisection.search import VERDICTS as VERDICTS
from graphtools.bisection.search import Bisection, bisect
from graphtools.bisection.search import Trial as Trial
from graphtools.bisection.search import Verdict as Verdict

__all__ = [
    "Bisection",
    "Probe",
    "bisect",
    "command_judge",
    "probe_bytes",
    "probe_ending",
    "reproduce",
    "save_report",
    "zip_report",
]
