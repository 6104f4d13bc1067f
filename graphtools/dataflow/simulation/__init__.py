"""Run a trace through a pipeline on a virtual clock."""
