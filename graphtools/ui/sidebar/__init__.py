"""The Slicer's sidebar: what to open, where to cut it, and what to take away. Each module has `show`."""
