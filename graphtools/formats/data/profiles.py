"""How long each kernel ran, from msprof's op_summary, torch_npu's kernel_details or onnxruntime's JSON."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import fsum, inf, isclose
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from graphtools import limits
from graphtools.errors import FormatError, listing
from graphtools.formats.data.sheet import Sheet
from graphtools.formats.opening.dumps import files_in
from graphtools.formats.opening.head import head_of
from graphtools.formats.opening.reading import folder_of, reading_file
from graphtools.formats.plumbing.json_file import read_json

_SUMMARY, _DETAILS = ("op_name", "task_duration_us"), ("name", "duration_us")
_STATISTIC = ("op_type", "count", "total_time_us")
_TIMES = (_SUMMARY[1], _DETAILS[1], _STATISTIC[2], "task_wait_time_us", "wait_time_us", "avg_time_us")
_STARTS = ("task_start_time_us", "start_time_us")
_WANTED = "'Op Name' and 'Task Duration(us)', as op_summary does, or 'Name' and 'Duration(us)', as kernel_details does."
_IN_A_FOLDER = (("op_summary", ".csv"), ("kernel_details", ".csv"), ("onnxruntime_profile", ".json"))
_EAGER = "4294967295"
_KERNEL = "_kernel_time"


class Kernel(NamedTuple):
    """All the rows of one name. The median is unknown where the file holds only sums."""

    name: str
    type: str
    times_run: int
    median_us: float | None
    total_us: float


@dataclass(frozen=True)
class Kernels:
    """`runs` is how often the whole graph ran. `has_names` is false for a table of sums by operator type."""

    kernels: tuple[Kernel, ...]
    runs: int
    notes: tuple[str, ...] = ()
    is_onnxruntime: bool = False
    is_eager: bool = False
    has_names: bool = True


class _Task(NamedTuple):
    name: str
    type: str
    duration_us: float


def read_profile(path: str | os.PathLike[str]) -> Kernels:
    """Read one file, or the profile that a folder or an archive holds."""
    with reading_file(path):
        folder = folder_of(Path(path))
        files = _profile_files(folder) if folder else [Path(path)]
        with head_of(files[0]) as head:
            is_json = head.is_json
    if not is_json:
        return _from_sheets(files)
    with reading_file(files[0]):
        limits.check_file_size(files[0].stat().st_size)
        return from_events(read_json(files[0]))


def _profile_files(folder: Path) -> list[Path]:
    everything = [folder / member for member in sorted(files_in(folder))]
    for start, ending in _IN_A_FOLDER:
        files = [each for each in everything if each.name.lower().startswith(start) and each.suffix.lower() == ending]
        if len({each.parent for each in files}) > 1 or (len(files) > 1 and start != "op_summary"):
            found = listing(each.relative_to(folder).as_posix() for each in files)
            raise FormatError(f"it holds the profiles of several runs or devices: {found}. Choose one.")
        if files:
            return files
    raise FormatError("it holds no op_summary*.csv, kernel_details.csv or onnxruntime_profile*.json.")


def _from_sheets(files: list[Path]) -> Kernels:
    """A large op_summary is split over several files, and a second export repeats the first one's rows."""
    tasks: list[_Task] = []
    earlier: set[int] = set()
    iterations, models, untimed = set(), set(), 0
    for file in files:
        own = set()
        with reading_file(file):
            sheet = Sheet(file, (_SUMMARY, _DETAILS, _STATISTIC), (*_TIMES, *_STARTS), _WANTED)
            if sheet.kind == _STATISTIC:
                return _sums_by_type(sheet)
            for line, filled in sheet.rows():
                cells = {column: cell for column, cell in filled.items() if cell.upper() != "N/A"}
                if len(files) > 1 and any(column in cells for column in _STARTS):
                    own.add(row := hash(tuple(cells.items())))
                    if row in earlier:
                        continue
                name, duration = sheet.kind
                if duration not in cells:
                    untimed += 1
                    continue
                kind = cells.get("op_type") or cells.get("type", "")
                tasks.append(_Task(cells.get(name, "N/A"), kind, _amount(sheet, line, cells, duration)))
                iterations.add(cells.get("infer_id") or cells.get("step_id"))
                models.add(cells.get("model_id"))
        earlier |= own
    if not tasks:
        raise FormatError(f"{files[0]}: no row has a duration.")
    notes = [f"Rows left out because they have no duration: {untimed:,}."] if untimed else []
    if _ends_in_total(tasks):
        notes.append(f"The last row, of {tasks.pop().duration_us:,g} µs, was left out as the total of the others.")
    if len(graphs := sorted(filter(None, models - {_EAGER}))) > 1:
        notes.append(f"The rows are of the models {listing(graphs)}. Where those share a name, its times are mixed.")
    return Kernels(*_gathered(tasks, len(iterations - {None})), tuple(notes), is_eager=models == {_EAGER})


def _ends_in_total(tasks: list[_Task]) -> bool:
    """Someone may have summed the column in a spreadsheet."""
    *others, last = tasks
    is_sum = isclose(last.duration_us, fsum(each.duration_us for each in others), rel_tol=1e-3)
    is_untyped = not last.type and any(each.type for each in others)
    is_called_so = bool({last.name.casefold().strip(": "), last.type.casefold()} & {"total", "grand total"})
    return bool(others) and (is_called_so or (is_sum and is_untyped))


def _amount(sheet: Sheet, line: int, cells: dict[str, str], column: str) -> float:
    try:
        if column not in cells or (number := sheet.number(cells, column)) < 0:
            raise FormatError(f"{column} is empty or below 0.")
    except FormatError as error:
        raise FormatError(f"line {line}: {error}") from error
    return float(number)


def _sums_by_type(sheet: Sheet) -> Kernels:
    kernels = []
    for line, cells in sheet.rows():
        kind, count, total = cells.get("op_type", ""), *(_amount(sheet, line, cells, each) for each in _STATISTIC[1:])
        kernels.append(Kernel(kind, kind, int(count), None, total))
    if not kernels:
        raise FormatError("no row has a duration.")
    return Kernels(tuple(kernels), 1, has_names=False)


def _gathered(tasks: Iterable[_Task], runs: int) -> tuple[tuple[Kernel, ...], int]:
    """Where the file does not count the runs, most kernels are taken to run once in each."""
    durations: defaultdict[str, list[float]] = defaultdict(list)
    types: dict[str, str] = {}
    for task in tasks:
        durations[task.name].append(task.duration_us)
        types.setdefault(task.name, task.type)
    kernels = tuple(Kernel(name, types[name], len(each), median(each), fsum(each)) for name, each in durations.items())
    return kernels, runs or Counter(kernel.times_run for kernel in kernels).most_common(1)[0][0]


def from_events(document: Any, *, last_runs: int = 0) -> Kernels:
    """onnxruntime's trace, or with `last_runs` only its last so many runs."""
    listed = document.get("traceEvents") if isinstance(document, dict) else document
    events = sorted(filter(_is_timed, listed if isinstance(listed, list) else ()), key=lambda e: (e["ts"], -e["dur"]))
    runs = [event["ts"] for event in events if event["name"] == "model_run"][-last_runs:]
    start = runs[0] if last_runs and runs else -inf
    nodes = [e for e in events if e.get("cat") == "Node" and e["name"].endswith(_KERNEL) and e["ts"] >= start]
    if not nodes:
        raise FormatError(
            "it times no node of onnxruntime. Give the JSON that its enable_profiling wrote after a run,"
            " or msprof's op_summary CSV."
        )
    return Kernels(*_gathered(_outermost(nodes), len(runs)), is_onnxruntime=True)


def _is_timed(event: Any) -> bool:
    if not isinstance(event, dict) or not isinstance(event.get("name"), str):
        return False
    return all(isinstance(event.get(key), int | float) and 0 <= event[key] < 1e20 for key in ("ts", "dur"))


def _outermost(events: list[dict[str, Any]]) -> Iterator[_Task]:
    """The time of an If, a Loop or a Scan holds that of the nodes inside it, which must not count twice."""
    busy_until: dict[str, float] = {}
    for event in events:
        thread, details = str(event.get("tid")), event.get("args")
        if event["ts"] < busy_until.get(thread, -inf):
            continue
        kind = str(details.get("op_name", "")) if isinstance(details, dict) else ""
        if kind in ("If", "Loop", "Scan", "BeamSearch", "GreedySearch", "Sampling"):
            busy_until[thread] = event["ts"] + event["dur"]
        yield _Task(event["name"].removesuffix(_KERNEL), kind, float(event["dur"]))
