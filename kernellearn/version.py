"""The release, by which saved files say who wrote them."""

__version__ = "0.2.0"
