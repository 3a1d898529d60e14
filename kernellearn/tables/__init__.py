"""Comparing whole tables: the verdict, the effect size, and where the difference lies."""

from kernellearn.tables.comparison import compare
from kernellearn.tables.result import Comparison

__all__ = ["Comparison", "compare"]
