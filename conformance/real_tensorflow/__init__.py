"""Checks of the operator mapping against TensorFlow itself. They run in an environment of their own."""
