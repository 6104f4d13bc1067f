"""ATB's JSON dumps: layer dumps, which number their tensors, and model dumps, which name them."""

from graphtools.formats.atb.reader import read

__all__ = ["read"]
