"""Reading files and frames into tables of typed columns. Nothing here knows any statistics."""

from kernellearn.io.frames import read_table

__all__ = ["read_table"]
