"""Sums over pairs of points: tiles, the sweep and the dense path."""
