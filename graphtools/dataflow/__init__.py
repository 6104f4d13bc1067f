"""Dataflow graphs: pipelines of FlowNodes joined by queues. Read, check, expand and simulate them."""

from graphtools.dataflow.explain import explain_attribute

__all__ = ["explain_attribute"]
