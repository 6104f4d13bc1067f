"""The one path of every write: into a scratch folder, past the guard, and then into place, all or none."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from graphtools.errors import FormatError, StorageError
from graphtools.formats.opening.reading import note_graph_files
from graphtools.formats.plumbing.ledger import keeping_ledger
from graphtools.formats.plumbing.scratch import Scratch
from graphtools.formats.saving.kinds import require_same_kind
from graphtools.model import Graph


@contextmanager
def staged(
    folder: Path,
    target: Path | None = None,
    *,
    made_from: Iterable[Graph] = (),
    stale: Collection[Path] = (),
    rewrites: bool = False,
) -> Iterator[Path]:
    """A scratch folder whose files move into `folder` only if all went well. The `stale` files then go.

    No file is replaced or removed that the running command has read, or that a graph in `made_from` comes from,
    and none is replaced by a file of another kind.
    `target` is the file asked for, which errors name. With `rewrites`, it and its own weights may be such files.
    """
    rewritten = target if rewrites else None
    try:
        # On the same file system, so that each move is atomic, and without creating `folder` too early.
        existing = next(place for place in (folder.absolute(), *folder.absolute().parents) if place.exists())
        with keeping_ledger(), Scratch(existing) as scratch:
            for graph in made_from:
                note_graph_files(graph)
            guard([*stale, target] if target else stale, rewritten)
            new, old = scratch / "new", scratch / "old"
            new.mkdir()
            yield new
            moves = {file: folder / file.relative_to(new) for file in sorted(new.rglob("*")) if file.is_file()}
            guard(moves.values(), rewritten)
            for file, final in moves.items():
                if final not in stale:
                    require_same_kind(final, file)
            _move_in(moves, stale, old)
    except FormatError as error:
        raise type(error)(f"{target or folder}: {error}") from error
    except OSError as error:
        raise StorageError(f"{target or folder}: cannot be written: {error.strerror or error}.") from error


def guard(paths: Iterable[Path], rewritten: Path | None = None) -> None:
    """Refuse to replace a file that the job has read, under any of its names, or anything but a plain file."""
    with keeping_ledger() as ledger:
        # Through a link, the model would stay as it is while its weights changed.
        own = _identity(rewritten) if rewritten and not rewritten.is_symlink() else None
        needed = {_identity(file) for file, model in ledger.sources.items() if not (own and _identity(model) == own)}
    for path in filter(Path.exists, paths):
        if not path.is_file():
            raise FormatError(f"{path.name} is a {'folder' if path.is_dir() else 'device or a pipe'}. Write elsewhere.")
        if path != rewritten and _identity(path) in needed:
            raise FormatError(f"{path.name} is being read, and would be lost. Write elsewhere.")


def _identity(file: Path | None) -> object:
    """The same for every link to a file, and for every letter case of its name where that makes no difference."""
    if not file or not file.is_file():
        return None
    status = file.stat()
    return (status.st_dev, status.st_ino) if status.st_ino else file.resolve()


def _move_in(moves: Mapping[Path, Path], stale: Collection[Path], old: Path) -> None:
    """The earlier files wait in `old` until the last new one is in place, and come back if that fails."""
    for final in moves.values():
        final.parent.mkdir(parents=True, exist_ok=True)
    # A lone file needs no such care, and is then never missing for a moment.
    earlier = dict.fromkeys([*stale, *moves.values()]) if stale or len(moves) > 1 else {}
    steps = [(file, old / str(number)) for number, file in enumerate(earlier) if file.is_file()]
    steps += moves.items()
    old.mkdir()
    begun = []
    try:
        for start, end in steps:
            begun.append((start, end))
            start.replace(end)
    except BaseException:
        for start, end in reversed(begun if earlier else []):
            if not start.exists():
                end.replace(start)
        raise
