"""Where a graph's memory goes: live bytes along the running order, weights, operations, and GE's own plan."""

from graphtools.memory.use import MemoryUse, memory_use

__all__ = ["MemoryUse", "memory_use"]
