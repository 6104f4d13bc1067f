"""What the server's process needs once, beyond what Streamlit's configuration can say."""

import gc
from functools import cache

from streamlit import net_util


@cache
def prepare_process() -> None:
    # To judge a foreign origin Streamlit would ask the internet for this machine's address. No option stops it.
    vars(net_util).update(get_external_ip=lambda: None, get_internal_ip=lambda: None)
    # A graph is millions of small objects and no garbage. Collect rarely, and never walk the libraries again.
    gc.set_threshold(100_000, 10, 100)
    gc.freeze()
