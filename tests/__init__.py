"""A package, so that no other on the path is taken for `tests`."""
