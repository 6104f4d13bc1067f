"""Graphs from named tensors, the way that Huawei's Ascend Transformer Boost library (ATB) builds them."""

from graphtools.builder.draft import BuildError
from graphtools.builder.named import GraphBuilder
from graphtools.builder.tables import TABLE_COLUMNS as TABLE_COLUMNS
from graphtools.builder.tables import build_from_tables
from graphtools.builder.tensors import list_tensors, tensor_id_rows

__all__ = ["BuildError", "GraphBuilder", "build_from_tables", "list_tensors", "tensor_id_rows"]
