"""Hold `graphtools compare` to real models, to twins that other people's tools made, and to planted faults."""
