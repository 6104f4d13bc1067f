"""The Slicer's views, by the tab that holds them. A URL names the view, never the tab."""

TABS = {
    "Halves": {"Halves": "halves"},
    "IO mapping": {"IO mapping": "io_mapping"},
    "Symbols": {"Symbols": "symbols"},
    "Check": {"Checks": "checks", "Verify": "verify", "Tensor ids": "tensor_ids"},
    "Plan cuts": {"Find cut": "find_cut", "Chain": "chain"},
    "Measure": {"Error": "error", "Repair": "repair", "Time": "times", "Memory": "memory", "Ranking": "ranking"},
    "Bisect": {"Bisect": "bisect"},
}
"""Each view has its module in `ui/views`."""

TAB_OF = {view: tab for tab, views in TABS.items() for view in views}
