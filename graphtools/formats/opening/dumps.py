"""The graphs in a folder, in the order that GE dumped them."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from graphtools import limits
from graphtools.errors import FormatError, did_you_mean, listing
from graphtools.formats.opening.recognise import SAVED_MODEL, holds_graph

_HIDDEN = (".", "__MACOSX")
_DUMP_NAME = re.compile(
    r"(?:.*[\W_])?(?P<kind>ge_(?:proto|onnx))_(?P<number>\d{1,18})_(?P<single>aclop_)?"
    r"(?:graph_(?P<graph>\d{1,18})_)?(?P<stage>.+?)\.(?:txt|pbtxt)(?:\.tar)?(?:\.t?gz|\.zip)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Dump:
    """One graph file of a folder or an archive. `member` is its path there, and `label` is unique among them.

    A file that GE did not name has no `number`, and its name without the ending as its `stage`.
    """

    member: str
    number: int | None
    stage: str
    label: str
    graph_id: int | None = field(default=None, compare=False)


def dumps_in(folder: Path) -> list[Dump]:
    members = [m for m in files_in(folder) if _is_listed(folder, m)]
    is_spread = len({member.parent for member in members}) > 1
    dumps = [_describe(member, is_spread) for member in members]
    uses = Counter(dump.label for dump in dumps)
    dumps = [dump if uses[dump.label] == 1 else replace(dump, label=dump.member) for dump in dumps]
    # Of twins, the ge_proto comes first: it holds more.
    return sorted(dumps, key=lambda d: (d.number is None, d.number, _is_ge_onnx(d), d.member))


def dumps_named(names: Sequence[str]) -> list[Dump]:
    """The graphs of one file that holds several."""
    return [Dump(f"{number}_{name}", number, name, f"{number} {name}") for number, name in enumerate(names)]


def member_in(folder: Path, wanted: str | None) -> str:
    """The path of the dump that `choose_dump` gives. For a dump's own path, the folder is not listed."""
    path = PurePosixPath(wanted or "")
    is_plain = str(path) == wanted and not path.is_absolute() and not any(p.startswith(_HIDDEN) for p in path.parts)
    with suppress(OSError):  # a name that is too long
        is_file = (
            is_plain and (folder / path).is_file() and not any((folder / p).is_symlink() for p in path.parents[:-1])
        )
        if is_file and _is_listed(folder, path):
            return str(path)
    dumps = dumps_in(folder)
    if not dumps and any(file.name == "saved_model.pb" for file in files_in(folder)):
        raise FormatError(SAVED_MODEL)
    return choose_dump(dumps, wanted).member


def _is_listed(folder: Path, member: PurePosixPath) -> bool:
    """A damaged dump is listed by its name, so that it is explained rather than missed."""
    return bool(_DUMP_NAME.fullmatch(member.name)) or holds_graph(folder / member)


def choose_dump(dumps: list[Dump], wanted: str | None) -> Dump:
    """The dump with this path, or else this file name, number or stage; the only one for None."""
    members = [dump.member for dump in dumps]
    if not dumps:
        raise FormatError("holds no graph in any format that graphtools reads.")
    found = dumps if wanted is None else _matches(dumps, wanted.replace("\\", "/"))
    if len(found) == 1:
        return found[0]
    if not found:
        hint = did_you_mean(wanted or "", members) or f" There are {listing(members, 10)}."
        raise FormatError(f"holds no graph {wanted!r}.{hint}")
    raise FormatError(
        f"holds {len(found)} graphs{'' if wanted is None else f' that fit {wanted!r}'}: "
        f"{listing((dump.member for dump in found), 10)}. Choose one.",
        option="member",
    )


def _matches(dumps: list[Dump], wanted: str) -> list[Dump]:
    if exact := [dump for dump in dumps if dump.member == wanted]:
        return exact
    found = [
        dump
        for dump in dumps
        if wanted.casefold() in (PurePosixPath(dump.member).name.casefold(), dump.stage.casefold())
        or (wanted.isdecimal() and str(dump.number) == (wanted.lstrip("0") or "0"))
    ]
    places = {(PurePosixPath(dump.member).parent, dump.number, dump.stage) for dump in found}
    are_twins = len(places) == 1 and list(map(_is_ge_onnx, found)) == [False, True]
    return found[:1] if are_twins else found


def _is_ge_onnx(dump: Dump) -> bool:
    return "ge_onnx_" in PurePosixPath(dump.member).name.lower()


def files_in(folder: Path) -> Iterator[PurePosixPath]:
    """Those at any depth that are not hidden."""
    count = 0
    for place, folders, files in os.walk(folder):
        count += len(folders) + len(files)
        limits.check_member_count(count)
        folders[:] = [name for name in folders if not name.startswith(_HIDDEN)]
        for file in (Path(place, name) for name in files if not name.startswith(".")):
            if file.is_file():
                yield PurePosixPath(file.relative_to(folder).as_posix())


def _describe(member: PurePosixPath, with_folder: bool) -> Dump:
    named = _DUMP_NAME.fullmatch(member.name)
    if not named:
        return Dump(str(member), None, member.stem, str(member) if with_folder else member.name)
    details = [named["kind"].lower()]
    if named["single"]:
        details.append("single operator")
    if named["graph"]:
        details.append(f"graph {named['graph']}")
    if with_folder and member.parent.name:
        details.append(str(member.parent))
    number, graph_id = int(named["number"]), int(named["graph"]) if named["graph"] else None
    return Dump(str(member), number, named["stage"], f"{number} {named['stage']} ({', '.join(details)})", graph_id)
