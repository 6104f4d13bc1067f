# The public names. Type checkers read this file, and lazy_loader imports each name when it is first used.

from .node import NodeDetails as NodeDetails
from .node import PortDetails as PortDetails
from .node import inspect_node as inspect_node
