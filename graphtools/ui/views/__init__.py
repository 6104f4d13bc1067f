"""The tabs beside the slicer's canvas. Each module has `show(pane)`."""
