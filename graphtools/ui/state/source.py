"""Where the graph on the page comes from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from graphtools import Graph, GraphToolsError, list_samples, load
from graphtools.errors import did_you_mean
from graphtools.formats.plumbing.progress import Progress
from graphtools.ui.state.uploads import Upload, recall


@dataclass(frozen=True)
class Source:
    """A file, or with `member` one dump of a folder or archive. It may be a sample, or lie in an upload."""

    path: Path
    member: str | None = None
    sample: str | None = None
    upload: Upload | None = None

    @classmethod
    def of_sample(cls, name: str) -> Source:
        if name not in list_samples():
            raise GraphToolsError(f"There is no sample {name!r}.{did_you_mean(name, list_samples())}")
        return cls(list_samples()[name].path, sample=name)

    @classmethod
    def of_path(cls, text: str, member: str | None = None) -> Source:
        if "\0" in text:
            raise GraphToolsError(f"{text!r} is not a path: it holds a null character.")
        try:
            # A file manager's "copy as path" adds quotes.
            return cls(Path(text.strip().strip("\"'")).expanduser().absolute(), member)
        except (RuntimeError, ValueError, OSError) as error:
            raise GraphToolsError(f"{text!r} is not a path: {error}") from error

    @classmethod
    def of_upload(cls, upload: Upload, member: str | None = None) -> Source:
        return cls(upload.files[0] if len(upload.files) == 1 else upload.folder, member, upload=upload)

    @classmethod
    def at(cls, address: Mapping[str, str]) -> Source:
        """The opposite of `address`."""
        if "sample" in address:
            return cls.of_sample(address["sample"])
        if "upload" in address:
            return cls.of_upload(recall(address["upload"]), address.get("dump"))
        return cls.of_path(address["path"], address.get("dump"))

    @property
    def address(self) -> dict[str, str]:
        """The source as plain data, in the words of the URL."""
        if self.sample:
            return {"sample": self.sample}
        where = {"upload": self.upload.token} if self.upload else {"path": str(self.path)}
        return where | ({"dump": self.member} if self.member else {})

    @property
    def run(self) -> str:
        """Names the source without its member. The same files, uploaded again, have the same name."""
        if self.sample:
            return f"sample {self.sample}"
        return f"upload {self.upload.identity}" if self.upload else f"path {self.path}"

    @property
    def title(self) -> str:
        return list_samples()[self.sample].title if self.sample else Path(self.member or self.path).name

    def load(self, progress: Progress | None = None) -> Graph:
        return load(self.path, member=self.member, progress=progress)
