"""Find the cut: where shapes break, where the fewest bytes cross, and chains of many pieces."""

from graphtools.search.breaks import suggest_by_shape
from graphtools.search.chain import Chain as Chain
from graphtools.search.chain import verify_chain_structure
from graphtools.search.cheapest import suggest_by_bytes
from graphtools.search.cost import Cost as Cost
from graphtools.search.export import save_chain, zip_chain
from graphtools.search.plans import chain_at, chain_by_shape, chain_in_parts, chain_within, most_parts
from graphtools.search.profile import Profile as Profile
from graphtools.search.profile import crossing_profile
from graphtools.search.sizes import Sizes as Sizes
from graphtools.search.sizes import tensor_sizes
from graphtools.search.suggestion import Suggestion as Suggestion

__all__ = [
    "chain_at",
    "chain_by_shape",
    "chain_in_parts",
    "chain_within",
    "crossing_profile",
    "most_parts",
    "save_chain",
    "suggest_by_bytes",
    "suggest_by_shape",
    "tensor_sizes",
    "verify_chain_structure",
    "zip_chain",
]
