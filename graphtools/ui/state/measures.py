"""The comparison and the profile that are set up for an open graph. The canvas needs them with no view open."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from graphtools import Graph, GraphToolsError, runtime
from graphtools.formats import list_dumps, weight_files
from graphtools.formats.opening.reading import folder_of
from graphtools.formats.opening.recognise import is_archive
from graphtools.formats.plumbing.progress import Progress
from graphtools.search.sizes import assumed_dims
from graphtools.ui.state.jobs import Job, start_job
from graphtools.ui.state.notes import MADE_FROM, Notes
from graphtools.ui.state.open_graph import OpenGraph
from graphtools.ui.state.pane import Pane
from graphtools.ui.state.readings import file_stamp, folder_stamp
from graphtools.ui.state.source import Source
from graphtools.ui.state.uploads import recall

if TYPE_CHECKING:
    from graphtools.comparing import ValueReport
    from graphtools.timing import TimeReport

T = TypeVar("T")

ALONE, TWIN, OPTIMISER, DEVICE = "Alone", "A twin", "The optimiser", "A device"
RUN_HERE, FROM_A_PROFILE = "Run it here", "From a profile"
MOST_SAMPLES, MOST_RUNS = 100, 1000


def file_notes(pane: Pane) -> Notes:
    """Those of the whole file, whichever scope is shown. An undo stays in that scope."""
    return replace(pane.opened.notes(None), place=pane.place)


def given_file(notes: Notes, name: str) -> Source | None:
    """What was uploaded under this name, or else the path that was typed for it."""
    match notes.get(name), notes.get(f"{name}_path"):
        case {"upload": str(token)}, _:
            return Source.of_upload(recall(token))
        case _, str(path) if path.strip():
            return Source.of_path(path)
    return None


def model_sizes(opened: OpenGraph) -> dict[str, int]:
    """The sizes that the user has set, of the dimensions that the whole model has."""
    return {name: size for name, size in opened.dims.items() if name in assumed_dims(opened.graph)}


class Measure(Generic[T]):
    """The settings as they are now, and the job that was started with them. A session file can hold any value."""

    name: ClassVar[str]
    title: ClassVar[str]

    def __init__(self, pane: Pane) -> None:
        self.notes, self.graph, self._opened = file_notes(pane), pane.graph, pane.opened
        self._weights: dict[Path, list[int]] = {}

    def settings(self) -> dict[str, Any]:
        """Those that bear on the chosen way, and no others. Files are sources."""
        raise NotImplementedError

    def _measure(self, settings: dict[str, Any], progress: Progress) -> T:
        raise NotImplementedError

    @property
    def inputs(self) -> object:
        """A file that has been rewritten is another input."""
        return {
            name: [str(value.path), folder_stamp(value.path)] if isinstance(value, Source) else value
            for name, value in self.settings().items()
        }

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
        job = start_job(self.notes, self.name, self.inputs, self.title, lambda tell: self._measure(settings, tell))
        self._weights.update(job.stamps)
        job.stamps = self._weights
        return job

    def _twin(self, source: Source, progress: Progress) -> Graph:
        twin = source.load(progress)
        if source.path.is_dir() or not is_archive(source.path):  # whose files are unpacked only for the while
            self._weights.update((file, file_stamp(file)) for file in weight_files(twin))
        return twin

    def _number(self, name: str, least: float, most: float, default: Any) -> Any:
        value: Any = self.notes.get(f"{self.name}_{name}")
        return value if type(value) in (int, type(least)) and least <= value <= most else default

    def _file(self, name: str) -> Source | None:
        return given_file(self.notes, f"{self.name}_{name}")

    def _feeding(self) -> dict[str, Any]:
        """The given inputs, or else the sizes of made-up ones."""
        if given := self._file("inputs"):
            return {"inputs": given}
        return {"sizes": model_sizes(self._opened)}


class ErrorMeasure(Measure["ValueReport"]):
    name, title = "error", "Comparing"
    ways = (TWIN, OPTIMISER, DEVICE, ALONE)

    @property
    def way(self) -> str:
        return way if (way := self.notes.get("error_way")) in self.ways else self.ways[0]

    def settings(self) -> dict[str, Any]:
        way = self.way
        own: dict[str, Any] = {"way": way}
        if way != ALONE:
            own |= {name: self._number(name, 0.0, float("inf"), None) for name in ("rtol", "atol")}
        if way == DEVICE:
            return own | {name: self._file(name) for name in ("folder", "compiled", "inputs")}
        own |= self._feeding()
        if "sizes" in own:
            own["samples"] = self._number("samples", 1, MOST_SAMPLES, 3)
        return own | ({"twin": self._file("twin")} if way == TWIN else {})

    def _measure(self, settings: dict[str, Any], progress: Progress) -> ValueReport:
        from graphtools.comparing import compare_recorded, compare_values
        from graphtools.runtime import Runtime

        model, way, feeds = self.graph, settings["way"], given_feeds(settings.get("inputs"))
        options = {name: settings[name] for name in ("rtol", "atol", "samples", "sizes") if name in settings}
        if way == DEVICE:
            compiled, folder = _compiled(settings["compiled"], progress), settings["folder"]
            # One uploaded tensor is a folder's worth.
            is_lone = folder.upload and folder.path.is_file() and not is_archive(folder.path)
            path = folder.upload.folder if is_lone else folder.path
            progress(0, "Pairing the tensors")
            return compare_recorded(model, path, compiled=compiled, inputs=_one(feeds), progress=progress, **options)
        progress(0, "Optimising" if way == OPTIMISER else "Reading")
        twin = (
            self._twin(settings["twin"], progress)
            if way == TWIN
            else Runtime("optimized")
            if way == OPTIMISER
            else None
        )
        progress(0, "Preparing the inputs")
        return compare_values(model, twin, inputs=feeds, progress=progress, **options)


class TimeMeasure(Measure["TimeReport"]):
    """A job's result is kept without its graph, which `report` puts back."""

    name, title = "time", "Timing"

    def __init__(self, pane: Pane) -> None:
        super().__init__(pane)
        self._memo = pane.memo

    @property
    def report(self) -> TimeReport | None:
        kept = super().report
        return kept and self._memo.get("time report", replace, kept, graph=self.graph)

    @property
    def ways(self) -> tuple[str, ...]:
        return (RUN_HERE, FROM_A_PROFILE) if self.graph.traits.can_run else (FROM_A_PROFILE,)

    @property
    def way(self) -> str:
        return way if (way := self.notes.get("time_way")) in self.ways else self.ways[0]

    def settings(self) -> dict[str, Any]:
        if self.way == RUN_HERE:
            return {"runs": self._number("runs", 1, MOST_RUNS, 10), **self._feeding()}
        return {name: self._file(name) for name in ("profile", "compiled")}

    def _measure(self, settings: dict[str, Any], progress: Progress) -> TimeReport:
        from graphtools.timing import profile_graph

        if "runs" in settings:
            inputs, sizes = _one(given_feeds(settings.get("inputs"))), settings.get("sizes")
            report = profile_graph(self.graph, inputs=inputs, sizes=sizes, runs=settings["runs"], progress=progress)
        else:
            compiled = _compiled(settings["compiled"], progress)
            progress(0, "Reading the profile")
            report = profile_graph(self.graph, settings["profile"].path, compiled=compiled)
        return replace(report, graph=Graph())


def given_feeds(given: Source | None) -> list[dict[str, Any]]:
    files = [] if given is None else given.upload.files if given.upload else [given.path]
    return [sample for file in files for sample in runtime.read_samples(file)]


def _one(feeds: list[dict[str, Any]]) -> dict[str, Any] | None:
    if len(feeds) > 1:
        raise GraphToolsError("This takes the inputs of one run, so give one .npz file.")
    return feeds[0] if feeds else None


def _compiled(given: Source | None, progress: Progress) -> Graph | None:
    if given and len(dumps := list_dumps(given.path)) > 1 and folder_of(given.path):
        raise GraphToolsError(f"{given.path} holds {len(dumps)} graphs. Give the one that ran: an .om or a Build dump.")
    return given.load(progress) if given else None
