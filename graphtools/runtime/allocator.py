"""Have the C library keep freed memory for the next tensors."""

import ctypes
import sys

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8
"""The numbers of glibc's settings."""


def keep_freed_memory() -> None:
    """glibc hands large blocks back to the system at once, and new pages cost more than computing most tensors does.

    This holds for the whole process, so only a worker or a command calls it. At most 256 MiB lie spare.
    """
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_MMAP_THRESHOLD, 2**25)
        mallopt(_TRIM_THRESHOLD, 2**28)
        mallopt(_ARENA_MAX, 1)  # a thread's own heap is unmapped whatever the thresholds are


def return_freed_memory() -> None:
    """For a process that has nothing to do."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
