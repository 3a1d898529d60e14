"""Whole tables: reading files, encoding their columns, and comparing them."""

from kernellearn.tables.comparison import compare
from kernellearn.tables.reading import read_table
from kernellearn.tables.result import Comparison

__all__ = ["Comparison", "compare", "read_table"]
