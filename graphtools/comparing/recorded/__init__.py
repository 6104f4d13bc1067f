"""A model against the tensors that a device or another runtime recorded."""
