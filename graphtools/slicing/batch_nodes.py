"""What slicing and the dataflow rules both need to know of the batch nodes that GE puts into a pipeline."""

import re
from dataclasses import replace

from graphtools.model.graph import Node
from graphtools.model.values import Descriptor

BATCH_NODE_NAME = re.compile(r".*__BuiltIn_(Count|Time)Batch_\d+", re.DOTALL)

BATCHED_BY = "_batched_by"
"""On the output of a Data: the batch node, now in the other half, that its messages have been through."""


def with_batch_mark(descriptor: Descriptor, producer: Node) -> Descriptor:
    """The descriptor of a Data that stands for the producer. Unmarked, its consumer would batch a second time."""
    is_batch_node = BATCH_NODE_NAME.fullmatch(producer.name)
    name = producer.name if is_batch_node else producer.output_desc(0).attrs.get(BATCHED_BY)
    return replace(descriptor, attrs={**descriptor.attrs, BATCHED_BY: name}) if name else descriptor
