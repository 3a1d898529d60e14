"""Fits under a given kernel, exact and at scale, with their variances and probabilities."""
