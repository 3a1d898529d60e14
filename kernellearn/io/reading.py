"""`read_cells`: a file as people save it, in; its cells, out."""

import io
import os
import re
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np

from kernellearn.errors import InputError
from kernellearn.io.arff import read_arff
from kernellearn.io.arrow import PARQUET_SUFFIXES, read_feather, read_folder, read_parquet
from kernellearn.io.cells import Cells
from kernellearn.io.containers import cells_of
from kernellearn.io.delimited import read_delimited
from kernellearn.io.json_records import read_json
from kernellearn.io.options import Overrides
from kernellearn.io.text import decode
from kernellearn.io.unpacking import read_bytes
from kernellearn.io.workbook import read_workbook
from kernellearn.messages import printable
from kernellearn.runtime.runner import Runner

PathLike: TypeAlias = str | os.PathLike[str]
Header: TypeAlias = Literal["auto"] | bool | int | None

_ARROW_STARTS = (b"ARROW1\0\0", b"\xff\xff\xff\xff")
_OLD_WORKBOOK_START = b"\xd0\xcf\x11\xe0"
_MARKUP = re.compile(r"\s*<(!doctype html|html|\?xml|table)\b", re.IGNORECASE)
_ARFF = re.compile(r"^\s?@relation\s", re.IGNORECASE | re.MULTILINE)
_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')
_LOOKED_AT = 1 << 16


def read_cells(
    path: PathLike, overrides: Overrides | None = None, progress: bool | None = None
) -> Cells:
    """The cells of a file, of a folder of Parquet files, or for "-" of standard input."""
    overrides = overrides or Overrides()
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path must be a file's path, got one {type(path).__name__}.")
    file = None if path == "-" else Path(os.path.expanduser(path))
    name = "standard input" if file is None else printable(os.fspath(path))
    # Path("") is the current folder, but an empty name is more likely a variable that was not set.
    if file is not None and name and os.path.isdir(file):
        content = read_folder(file, name)
    else:
        content = _read(*read_bytes(file, name), name, overrides, Runner(progress=progress))
    return content.unless_empty()


def _read(data: bytes, suffix: str, name: str, overrides: Overrides, runner: Runner) -> Cells:
    """A file's content. Its format is known by its first bytes, or else by its suffix."""
    if data.startswith(b"\x93NUMPY") or suffix == ".npy":
        return _read_npy(data, name)
    if (data.startswith(b"PAR1") and data.endswith(b"PAR1")) or suffix in PARQUET_SUFFIXES:
        return read_parquet(data, name)
    if data.startswith(_ARROW_STARTS) or suffix in (".feather", ".arrow"):
        return read_feather(data, name)
    # Many a program calls its tab-separated export .xls, so that suffix is not believed.
    if data.startswith(_OLD_WORKBOOK_START) or suffix in (".xlsx", ".xlsm", ".xlsb", ".ods"):
        return read_workbook(data, name, overrides, runner)

    notes: list[str] = []
    text = decode(data, name, overrides.encoding, notes)
    if _MARKUP.match(text):
        raise InputError(f"{name} is a web page or XML, and not a table. Save the table as CSV.")
    if suffix == ".arff" or _ARFF.search(text[:_LOOKED_AT]):
        return read_arff(text, name, notes)
    if suffix in (".json", ".jsonl", ".ndjson") or (suffix != ".csv" and _JSON.match(text)):
        return read_json(text, name, overrides, notes)
    # Text takes less memory in UTF-8, and the original is not needed any more.
    data, text = text.encode(errors="replace"), ""
    return read_delimited(data, name, overrides, notes, runner)


def _read_npy(data: bytes, name: str) -> Cells:
    try:
        array = np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
    except Exception as error:  # A damaged header fails in NumPy's parser in many ways.
        raise InputError(
            f"{name} is not a .npy file of plain values, and pickled objects are never loaded "
            f"({printable(error, 120)}). Save numbers with numpy.save."
        ) from None
    return cells_of(array, name)
