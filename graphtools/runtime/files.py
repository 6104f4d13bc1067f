"""The readers and writers that this package offers as its own. lazy_loader looks only inside a package."""

from graphtools.formats.data.arrays import npz_bytes, read_feeds, read_samples, save_feeds, saving_feeds

__all__ = ["npz_bytes", "read_feeds", "read_samples", "save_feeds", "saving_feeds"]
