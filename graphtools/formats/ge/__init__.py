"""The Graph Engine's files. Each becomes a `ModelDef`, which `decode` and `encode` turn into a graph and back."""
