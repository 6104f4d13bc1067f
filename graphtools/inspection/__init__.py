"""Facts about one graph or one of its nodes, put into words and counts for a person."""

import lazy_loader

# Every command imports this package for `summarise`, and only the page inspects a node.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
