"""The pages in the top bar. Each module has `show()`."""
