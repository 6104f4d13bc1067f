"""The runs that are set up for an open graph. The canvas needs their results with no view open."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from graphtools import Graph, GraphToolsError
from graphtools.errors import listing
from graphtools.formats import list_dumps, weight_files
from graphtools.formats.opening.reading import folder_of
from graphtools.formats.opening.recognise import is_archive
from graphtools.formats.plumbing.progress import Progress
from graphtools.runtime.engines import installed
from graphtools.runtime.side import Runtime
from graphtools.ui.state.jobs import Job, announce, start_job
from graphtools.ui.state.notes import MADE_FROM, MOST_RESULTS
from graphtools.ui.state.pane import Pane
from graphtools.ui.state.readings import file_stamp
from graphtools.ui.state.run_setup import (
    ALONE,
    DEVICE,
    RUNTIME,
    TWIN,
    as_input,
    feeding,
    file_notes,
    given_file,
    given_number,
    other_side_settings,
    other_side_title,
)
from graphtools.ui.state.source import Source

if TYPE_CHECKING:
    from graphtools.bisection.against import FaultReport
    from graphtools.comparing import ValueReport
    from graphtools.comparing.sides import Other
    from graphtools.timing import TimeReport

T = TypeVar("T")

RUN_HERE, FROM_A_PROFILE = "Run it here", "From a profile"
MOST_RUNS, MOST_FAULTS = 1000, 100


class Measure(Generic[T]):
    """The settings as they are now, and the job that was started with them. A session file can hold any value."""

    name: ClassVar[str]
    title: ClassVar[str]
    most_results: ClassVar[int] = MOST_RESULTS

    def __init__(self, pane: Pane) -> None:
        self.notes, self.graph, self._pane = file_notes(pane), pane.graph, pane
        self._weights: dict[Path, list[int]] = {}

    def settings(self) -> dict[str, Any]:
        """Those that bear on the chosen way, and no others. Files are sources."""
        raise NotImplementedError

    def _measure(self, settings: dict[str, Any], progress: Progress) -> T:
        raise NotImplementedError

    @property
    def inputs(self) -> object:
        return {name: as_input(value) for name, value in self.settings().items()}

    @property
    def job(self) -> Job[T] | None:
        try:
            job: Job[T] | None = self.notes.result(self.name, self.inputs) if self._was_run else None
        except GraphToolsError:  # an upload has gone, which its field says
            return None
        return None if job is None or job.is_outdated else job

    @property
    def was_made(self) -> bool:
        """Whether these settings were run, even if the server has since let the result go."""
        return self._was_run and self.notes.was_made(self.name, self.inputs)

    @property
    def _was_run(self) -> bool:
        """With any settings. It spares a look at the files."""
        return self.name + MADE_FROM in self.notes

    @property
    def report(self) -> T | None:
        return job.result if (job := self.job) else None

    def start(self) -> Job[T]:
        settings, self._weights = self.settings(), {}
        work = feeding(self._pane).limited(partial(self._measure, settings))
        job = start_job(self.notes, self.name, self.inputs, self.title, work, self.most_results)
        self._weights.update(job.stamps)
        job.stamps = self._weights
        return job

    def _twin(self, source: Source, progress: Progress) -> Graph:
        twin = source.load(progress)
        if source.path.is_dir() or not is_archive(source.path):  # whose files are unpacked only for the while
            self._weights.update((file, file_stamp(file)) for file in weight_files(twin))
        return twin


class _Comparison(Measure[T]):
    """A run of the model beside its other side. The job announces what the outputs show."""

    def settings(self) -> dict[str, Any]:
        settings, fed = other_side_settings(self._pane), feeding(self._pane)
        return settings | {"feeding": replace(fed, sizes={}, count=None) if settings["way"] == DEVICE else fed}

    @property
    def has_other_side(self) -> bool:
        return other_side_title(self.settings()) is not None

    def _arguments(self, settings: dict[str, Any], progress: Progress) -> dict[str, Any]:
        progress(0, "Reading")
        own: dict[str, Any] = {name: settings.get(name) for name in ("rtol", "atol", "sqnr")}
        own |= settings["feeding"].options()
        own |= {"twin": self._other_side(settings, progress), "on_outputs": announce, "progress": progress}
        progress(0, "Running the model")
        return own

    def _other_side(self, settings: dict[str, Any], progress: Progress) -> Other | None:
        from graphtools.comparing.sides import Dump

        if settings["way"] == TWIN:
            return self._twin(settings["twin"], progress)
        if settings["way"] == RUNTIME:
            if not (named := Runtime.named(word := settings["runtime"])):
                raise GraphToolsError(f"There is no runtime {word!r}. Choose from {listing(installed(), 20)}.")
            return named
        if settings["way"] == ALONE:
            return None
        folder = settings["folder"]
        # One uploaded tensor is a folder's worth.
        is_lone = folder.upload and folder.path.is_file() and not is_archive(folder.path)
        return Dump(folder.upload.folder if is_lone else folder.path, _compiled(settings["compiled"], progress))


class ErrorMeasure(_Comparison["ValueReport"]):
    name, title = "error", "Comparing"

    def _measure(self, settings: dict[str, Any], progress: Progress) -> ValueReport:
        from graphtools.comparing import compare_values

        return compare_values(self.graph, **self._arguments(settings, progress))


class FaultMeasure(_Comparison["FaultReport"]):
    """A result refers to both models, for its reproducers, so few are kept."""

    name, title, most_results = "comparison", "Bisecting", 4

    def settings(self) -> dict[str, Any]:
        notes = self._pane.work.notes
        faults = given_number(notes, "bisect_faults", 1, MOST_FAULTS) or 1
        return super().settings() | {"faults": faults, "masked": notes.get("bisect_masked") is True}

    def _measure(self, settings: dict[str, Any], progress: Progress) -> FaultReport:
        from graphtools.bisection.against import bisect_against

        arguments = self._arguments(settings, progress)
        return bisect_against(self.graph, faults=settings["faults"], masked=settings["masked"], **arguments)


class TimeMeasure(Measure["TimeReport"]):
    """A job's result is kept without its graph, which `report` puts back."""

    name, title = "time", "Timing"

    @property
    def report(self) -> TimeReport | None:
        kept = super().report
        return kept and self._pane.memo.get("time report", replace, kept, graph=self.graph)

    @property
    def ways(self) -> tuple[str, ...]:
        return (RUN_HERE, FROM_A_PROFILE) if self.graph.traits.can_run else (FROM_A_PROFILE,)

    @property
    def way(self) -> str:
        return way if (way := self.notes.get("time_way")) in self.ways else self.ways[0]

    def settings(self) -> dict[str, Any]:
        if self.way == RUN_HERE:
            return {"runs": given_number(self.notes, "time_runs", 1, MOST_RUNS) or 10, "feeding": feeding(self._pane)}
        return {name: given_file(self.notes, f"time_{name}") for name in ("profile", "compiled")}

    def _measure(self, settings: dict[str, Any], progress: Progress) -> TimeReport:
        from graphtools.timing import profile_graph

        if "runs" in settings:
            inputs, sizes = settings["feeding"].first(), settings["feeding"].sizes
            report = profile_graph(self.graph, inputs=inputs, sizes=sizes, runs=settings["runs"], progress=progress)
        else:
            compiled = _compiled(settings["compiled"], progress)
            progress(0, "Reading the profile")
            report = profile_graph(self.graph, settings["profile"].path, compiled=compiled)
        return replace(report, graph=Graph())


def _compiled(given: Source | None, progress: Progress) -> Graph | None:
    if given and len(dumps := list_dumps(given.path)) > 1 and folder_of(given.path):
        raise GraphToolsError(f"{given.path} holds {len(dumps)} graphs. Give the one that ran: an .om or a Build dump.")
    return given.load(progress) if given else None
