# What the package offers. Type checkers read this, and lazy_loader imports each name when it is first used.

from .compare import TensorSummary as TensorSummary
from .dimensions import input_sizes as input_sizes
from .feeds import feeds_to_try as feeds_to_try
from .feeds import fit_feeds as fit_feeds
from .feeds import make_feeds as make_feeds
from .files import npz_bytes as npz_bytes
from .files import read_feeds as read_feeds
from .files import read_samples as read_samples
from .files import save_feeds as save_feeds
from .files import saving_feeds as saving_feeds
from .inner import subgraph_feeds as subgraph_feeds
from .inner import tensor_values as tensor_values
from .recovery import probe_boundary as probe_boundary
from .regions import recover_border as recover_border
from .regions import region_inputs as region_inputs
from .runner import Runner as Runner
from .side import Runtime as Runtime
from .side import Side as Side
from .side import running_in as running_in
from .verify import NumericReport as NumericReport
from .verify import verify_cut as verify_cut
from .verify import verify_numeric as verify_numeric
from .worker import CannotRun as CannotRun
