"""Files that hold no graph: tensors and traces."""
