"""From a table to a model with its assessment, and from a model to a file of predictions."""
