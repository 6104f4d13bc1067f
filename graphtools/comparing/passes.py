"""Which passes of onnxruntime's optimiser must be left out for its result to be right."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from graphtools.runtime import CannotRun, Side
from graphtools.runtime.optimiser import active_passes


def mending_passes(side: Side, is_mended: Callable[[Side], bool]) -> list[str]:
    """Each pass that mends it when it alone is disabled. If none does, a few that do so together."""

    def mends(names: Sequence[str]) -> bool:
        return is_mended(Side(side.graph, replace(side.runtime, disabled=tuple(names))))

    with suppress(CannotRun):  # the optimiser may fail before it has named any
        passes = active_passes(side)
        if not mends(list(passes)):
            return []
        alone = [name for name in passes if mends([name])]
        found = alone or _fewest(list(passes), mends)
        rules = {name: _fewest(passes[name], mends) for name in alone}
        return [each for name in found for each in rules.get(name) or [name]]
    return []


def _fewest(names: list[str], mends: Callable[[Sequence[str]], bool]) -> list[str]:
    """Some of the names that mend it together, none of which can be spared. Empty if all of them do not."""
    if not names or not mends(names):
        return []
    size = len(names)
    while size := size // 2:
        for part in [names[start : start + size] for start in range(0, len(names), size)]:
            if (rest := [name for name in names if name not in part]) and mends(rest):
                names = rest
    return names
