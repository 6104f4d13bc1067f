"""Mend a twin by restoring a few of the model's nodes, and prove it on the written file. This loads numpy."""

from graphtools.repairing.converting import in_float16
from graphtools.repairing.repairer import Repairer, repair
from graphtools.repairing.report import Repair

__all__ = ["Repair", "Repairer", "in_float16", "repair"]
