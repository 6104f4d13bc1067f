"""TensorFlow GraphDefs, binary and text."""
