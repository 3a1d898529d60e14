"""Families of kernels. Each turns sums over pairs into a problem for a solver."""
