"""Dataflow graphs: pipelines of FlowNodes joined by queues. Read, check, expand and simulate them."""

import lazy_loader

# Every command imports this package for `check_graph`, and few need more of it than that.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
