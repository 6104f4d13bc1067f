"""Scratch folders. Each is removed when it is closed, when nothing refers to it, or when the process exits.

The command line turns SIGTERM and SIGHUP into an ordinary exit, so those leave none behind either.
"""

import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from graphtools.errors import StorageError


class Scratch:
    """A new folder, in the temporary folder unless `parent` names another. `with` gives its path.

    >>> with Scratch() as folder:
    ...     folder.is_dir()
    True
    >>> folder.exists()
    False
    """

    def __init__(self, parent: Path | None = None) -> None:
        if parent:
            name = tempfile.mkdtemp(prefix=".graphtools-", dir=parent)
        else:
            with writing_scratch():
                name = tempfile.mkdtemp(prefix="graphtools-")
        self.path = Path(name)
        self._remove = weakref.finalize(self, shutil.rmtree, name, ignore_errors=True)

    def close(self) -> None:
        if self._remove.alive:
            shutil.rmtree(self.path, ignore_errors=True)
            self._remove.detach()  # only now, so that a removal that a signal cuts short is finished on exit

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *_: object) -> None:
        self.close()


@contextmanager
def writing_scratch() -> Iterator[None]:
    """Blame the temporary folder for a failed write, rather than the file that is being read or made."""
    try:
        yield
    except OSError as error:
        raise StorageError(
            f"the temporary folder cannot be written: {error.strerror or error}."
            f" Make room in {tempfile.tempdir or 'it'}, or set TMPDIR to another folder."
        ) from error


def require_room(folder: Path, size: int = 2**16) -> None:
    """For the files of another program, which may not tell that its write failed."""
    with writing_scratch(), tempfile.TemporaryFile(dir=folder) as trial:
        trial.write(bytes(size))
