"""Comparing whole tables: the verdict, the effect size, and where the difference lies."""

from kernellearn.tables.comparison import compare
from kernellearn.tables.copying import Copies, find_copies
from kernellearn.tables.result import Comparison

__all__ = ["Comparison", "Copies", "compare", "find_copies"]
