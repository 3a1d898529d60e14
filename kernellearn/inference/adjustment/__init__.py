"""Allowing for covariates, in a comparison of groups and in a test of independence."""
