"""The parts of the Dataflow page."""
