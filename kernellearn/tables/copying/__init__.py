"""`find_copies`: which rows of a synthetic table were taken from the real one."""

from kernellearn.tables.copying.finding import find_copies
from kernellearn.tables.copying.result import Copies

__all__ = ["Copies", "find_copies"]
