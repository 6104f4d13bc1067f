"""From graphs to files, whole or not at all."""
