# The public names. Type checkers read this file, and lazy_loader imports each name when it is first used.

from .attributes import ATTRIBUTES as ATTRIBUTES
from .batching import batched_inputs as batched_inputs
from .batching import expand_batches as expand_batches
from .batching import node_inputs as node_inputs
from .batching import with_batching as with_batching
from .explain import explain_attribute as explain_attribute
from .explain import explain_setting as explain_setting
from .explain import node_badges as node_badges
from .files import Message as Message
from .files import Trace as Trace
from .files import read_process_points as read_process_points
from .files import read_trace as read_trace
from .pipeline import is_dataflow as is_dataflow
from .settings import Alignment as Alignment
from .settings import CountBatch as CountBatch
from .settings import TimeBatch as TimeBatch
from .settings import alignment_of as alignment_of
from .settings import with_alignment as with_alignment
from .simulation.result import Delivery as Delivery
from .simulation.result import Incident as Incident
from .simulation.result import InputSummary as InputSummary
from .simulation.result import Simulation as Simulation
from .simulation.result import row_ranges as row_ranges
from .simulation.run import simulate as simulate
from .traffic import generate_trace as generate_trace
