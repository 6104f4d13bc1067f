"""Graphs from named tensors, the way that Huawei's Ascend Transformer Boost library (ATB) builds them."""

from graphtools.builder.draft import BuildError
from graphtools.builder.named import GraphBuilder
from graphtools.builder.tables import TABLE_COLUMNS, build_from_tables
from graphtools.builder.tensors import TensorUse, list_tensors, tensor_id_rows

__all__ = [
    "TABLE_COLUMNS",
    "BuildError",
    "GraphBuilder",
    "TensorUse",
    "build_from_tables",
    "list_tensors",
    "tensor_id_rows",
]
