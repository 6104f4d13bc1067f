"""From a path to a graph: folders, archives, samples, and telling the format."""
