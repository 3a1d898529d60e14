"""`read_cells`: a file as people save it, in; its cells, out."""

import codecs
import io
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import charset_normalizer
import numpy as np
import pyarrow as pa

from kernellearn.errors import InputError
from kernellearn.io.arff import read_arff
from kernellearn.io.arrow import PARQUET_SUFFIXES, read_feather, read_folder, read_parquet
from kernellearn.io.cells import Cells
from kernellearn.io.containers import cells_of
from kernellearn.io.delimited import read_delimited
from kernellearn.io.json_records import read_json
from kernellearn.io.options import Overrides
from kernellearn.io.unpacking import read_bytes
from kernellearn.io.workbook import read_workbook
from kernellearn.messages import option, printable
from kernellearn.runtime.runner import Runner


def read_cells(
    path: str | os.PathLike[str], overrides: Overrides | None = None, progress: bool | None = None
) -> Cells:
    """The cells of a file, of a folder of Parquet files, or for "-" of standard input."""
    file, name = located(path)
    # Path("") is the current folder, but an empty name is more likely a variable that was not set.
    if file is not None and name and os.path.isdir(file):
        return read_folder(file, name).unless_empty()
    runner = Runner(progress=progress)
    return parse(*read_bytes(file, name), name, overrides or Overrides(), runner).unless_empty()


def located(path: str | os.PathLike[str]) -> tuple[Path | None, str]:
    """The file, or None for standard input, and what messages call it."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path must be a file's path, got one {type(path).__name__}.")
    if path == "-":
        return None, "standard input"
    return Path(os.path.expanduser(path)), printable(os.fspath(path))


def parse(data: bytes, suffix: str, name: str, overrides: Overrides, runner: Runner) -> Cells:
    """The cells of a file's unpacked bytes."""
    match binary_format(data, suffix):
        case "npy":
            return _read_npy(data, name)
        case "parquet":
            return read_parquet(data, name)
        case "feather":
            return read_feather(data, name)
        case "workbook":
            return read_workbook(data, name, overrides)
    notes: list[str] = []
    data = data.removeprefix(codecs.BOM_UTF8)
    if overrides.encoding or not _is_plain_utf8(data):
        encoding = overrides.encoding or guess_encoding(data, name, notes)
        with decoding(name, encoding):
            data = data.decode(encoding).removeprefix("\ufeff").encode(errors="replace")
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data
    kind, data = text_format(data, suffix, name, overrides.skip)
    if kind == "arff":
        return read_arff(data.decode(), name, notes)
    if kind == "json":
        return read_json(data.decode(), name, overrides.skip + 1, notes)
    return read_delimited(data, name, overrides, notes, runner)


def binary_format(data: bytes, suffix: str) -> str | None:
    """A file's format is known by its first bytes, or else by its suffix. That of text is None."""
    if data.startswith(b"\x93NUMPY") or suffix == ".npy":
        return "npy"
    if (data.startswith(b"PAR1") and data.endswith(b"PAR1")) or suffix in PARQUET_SUFFIXES:
        return "parquet"
    if data.startswith((b"ARROW1\0\0", b"\xff\xff\xff\xff")) or suffix in (".feather", ".arrow"):
        return "feather"
    # Many a program calls its tab-separated export .xls, so that suffix is not believed.
    if data.startswith(b"\xd0\xcf\x11\xe0") or suffix in (".xlsx", ".xlsm", ".xlsb", ".ods"):
        return "workbook"
    return None


def text_format(data: bytes, suffix: str, name: str, skip: int) -> tuple[str, bytes]:
    """Whether UTF-8 text is "arff", "json" or "delimited"; and the text that is not skipped."""
    start = data[: 1 << 16]
    if len(re.findall(rb"[\x00-\x08\x0e-\x19]", start)) > len(start) / 50:
        raise InputError(
            f"{name} is binary, and in no format that is read. Save it as CSV or Parquet. If it "
            f"is text, name its encoding, such as utf-16-le, with {option('encoding')}."
        )
    if re.match(rb"(?i)\s*<(!doctype html|html|\?xml|table)\b", start):
        raise InputError(f"{name} is a web page or XML, and not a table. Save the table as CSV.")
    if suffix == ".arff" or re.search(rb"(?im)^\s?@relation\s", start):
        return "arff", data
    data = b"".join(data.split(b"\n", skip)[skip:]) if skip else data
    is_json = suffix != ".csv" and re.match(rb'\s*(\[\s*)?\{\s*"', data)
    return "json" if is_json or suffix in (".json", ".jsonl", ".ndjson") else "delimited", data


def _is_plain_utf8(data: bytes) -> bool:
    """Whether the bytes can be parsed as they stand, which spares a long file several copies."""
    ends = pa.py_buffer(np.array([0, len(data)], np.int64))
    try:
        pa.LargeStringArray.from_buffers(1, ends, pa.py_buffer(data)).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return json.detect_encoding(data) == "utf-8"


def guess_encoding(data: bytes, name: str, notes: list[str]) -> str:
    """UTF-8, 16 or 32, else cp1252."""
    # The first of these that fits is taken, since letters' frequencies mislead in short files.
    allowed = [json.detect_encoding(data), "cp1252", "latin_1"]
    with decoding(name, None):
        fits = charset_normalizer.from_bytes(
            data, cp_isolation=allowed, threshold=np.inf, preemptive_behaviour=False
        )
        encoding = min((fit.encoding for fit in fits), key=lambda e: (e[:3] != "utf", e))
    if encoding in allowed[1:]:
        notes.append(f"{name} is not UTF-8, and was read as {encoding}; --encoding overrides that.")
    return encoding


@contextmanager
def decoding(name: str, encoding: str | None) -> Iterator[None]:
    """Report a failure as the fault of the `encoding`."""
    try:
        yield
    except (LookupError, ValueError) as error:
        raise InputError(
            f"encoding must name the text encoding of {name}, such as 'utf-8' or 'cp1251', got "
            f"{encoding!r} ({error})."
        ) from None


def _read_npy(data: bytes, name: str) -> Cells:
    try:
        array = np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
    except Exception as error:  # A damaged header fails in NumPy's parser in many ways.
        raise InputError(
            f"{name} is not a .npy file of plain values, and pickled objects are never loaded "
            f"({printable(error, 120)}). Save numbers with numpy.save."
        ) from None
    return cells_of(array, name)
