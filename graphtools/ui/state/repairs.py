"""The repair that is set up for an open graph: its search, the nodes that the user has chosen, and their proof."""

from __future__ import annotations

import hashlib
import io
import json
import threading
import zipfile
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from graphtools.formats.plumbing.progress import Progress
from graphtools.formats.plumbing.scratch import Scratch
from graphtools.ui.state.jobs import Job, announce, start_job
from graphtools.ui.state.measures import Measure
from graphtools.ui.state.run_setup import feeding, other_side_settings

if TYPE_CHECKING:
    from graphtools.repairing import Repair, Repairer

_MOST_FILES = 3
"""Of one search. Each is a whole model on disk."""

Names = tuple[str, ...]


class Repairs:
    """A search, and the files that were written from it and judged."""

    def __init__(self, repairer: Repairer) -> None:
        self.repairer = repairer
        self._written: dict[frozenset[str], tuple[Repair, Scratch]] = {}
        self._lock = threading.Lock()

    def proof(self, names: Names) -> Repair | None:
        return written[0] if (written := self._written.get(frozenset(names))) else None

    def prove(self, names: Names, progress: Progress) -> None:
        with self._lock:  # a judging that was stopped may not have ended yet
            folder = Scratch()
            written = self.repairer.prove(names, folder.path / "mixed.onnx", progress), folder
            self._written = dict([*self._written.items(), (frozenset(names), written)][-_MOST_FILES:])

    def zipped(self, names: Names) -> bytes:
        """The very file that was judged, with the list of its restored nodes and its figures."""
        proof, folder = self._written[frozenset(names)]
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            for file in sorted(folder.path.iterdir()):
                archive.write(file, file.name)
            archive.writestr("keep.txt", proof.name_list)
            archive.writestr("repair.json", json.dumps(proof.to_json(), indent=1) + "\n")
        return content.getvalue()


class RepairMeasure(Measure[Repairs]):
    """With no twin, one is made in float16. A result refers to both models, so few are kept."""

    name, title, most_results = "repair", "Repairing", 2

    def settings(self) -> dict[str, Any]:
        side = other_side_settings(self._pane)
        return {"twin": side.get("twin"), "sqnr": side.get("sqnr"), "feeding": feeding(self._pane)}

    def _measure(self, settings: dict[str, Any], progress: Progress) -> Repairs:
        from graphtools.repairing import Repairer, in_float16

        options = settings["feeding"].options()
        progress(0, "Reading the twin" if settings["twin"] else "Converting to float16")
        twin = self._twin(settings["twin"], progress) if settings["twin"] else in_float16(self.graph)
        progress(0, "Running the model")
        repairer = Repairer(self.graph, twin, sqnr=settings["sqnr"], progress=progress, **options)
        announce(repairs := Repairs(repairer))
        repairer.search(progress)
        repairs.prove(tuple(repairer.best), progress)
        repairer.explore(progress)
        return repairs

    @property
    def report(self) -> Repairs | None:
        """Of a search that was stopped, what it had found by then."""
        if not (job := self.job) or job.is_running:
            return None
        return job.result or job.interim

    def chosen(self, repairs: Repairs) -> Names:
        """The user's choice, or else the search's."""
        if (name := _choice_name(repairs)) not in self.notes:
            return tuple(repairs.repairer.best)
        wanted = set(self.notes.texts(name))
        return tuple(each for each in repairs.repairer.candidates if each in wanted)

    def choose(self, repairs: Repairs, names: Iterable[str]) -> None:
        wanted = sorted(set(names))
        is_best = wanted == sorted(repairs.repairer.best)
        self.notes.choose(_choice_name(repairs), None if is_best else wanted, "the change to the restored nodes")

    def toggle(self, repairs: Repairs, name: str) -> None:
        chosen, group = set(self.chosen(repairs)), set(repairs.repairer.restored_with(name))
        self.choose(repairs, chosen - group if name in chosen else chosen | group)

    def judge(self, repairs: Repairs) -> None:
        names = self.chosen(repairs)
        work = feeding(self._pane).limited(lambda progress: repairs.prove(names, progress))
        start_job(self.notes, "repair_proof", [self.inputs, names], "Judging the mixed model", work)

    def judging(self, repairs: Repairs) -> Job[None] | None:
        job: Job[None] | None = self.notes.result("repair_proof", [self.inputs, self.chosen(repairs)])
        return job


def _choice_name(repairs: Repairs) -> str:
    """A choice amends one answer of the search. A search that ends elsewhere starts from its own."""
    return f"repair_nodes {hashlib.sha256(json.dumps(repairs.repairer.best).encode()).hexdigest()[:12]}"
