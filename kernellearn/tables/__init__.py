"""Whole tables: matching and encoding their columns, and comparing them."""

from kernellearn.io.frames import read_table
from kernellearn.tables.comparison import compare
from kernellearn.tables.result import Comparison

__all__ = ["Comparison", "compare", "read_table"]
