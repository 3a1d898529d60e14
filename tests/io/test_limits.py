"""Small files that stand for more than there is memory for are refused before it is spent."""

import bz2
import gzip
import io
import lzma
import sys
import tracemalloc
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest

import kernellearn as kl
from kernellearn.io import limits, workbook
from kernellearn.runtime import memory

FREE = 15_000_000
ROWS = b"1,2\n" * 250_000


@pytest.fixture
def little_memory(monkeypatch):
    for module in (limits, memory):
        monkeypatch.setattr(module, "available_bytes", lambda: FREE)


def saved(save, cells, **options):
    file = io.BytesIO()
    save(pa.table({"a": cells}), file, compression="zstd", **options)
    return file.getvalue()


def zipped(*names):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name in names:
            archive.writestr(name, ROWS * 6)
    return file.getvalue()


def one_long_text():
    return pa.DictionaryArray.from_arrays(np.zeros(100_000, np.int8), ["x" * 1000])


PARQUET, FEATHER = pyarrow.parquet.write_table, pyarrow.feather.write_feather
BOMBS = {
    "t.csv.gz": lambda: gzip.compress(ROWS) * 1000,
    "t.csv.bz2": lambda: bz2.compress(bytes(1_000_000)) * 1000,
    "t.csv.xz": lambda: lzma.compress(ROWS, preset=0) * 1000,
    "t.csv.zst": lambda: pa.compress(ROWS, "zstd", asbytes=True) * 1000,
    "t.zip": lambda: zipped("t.csv"),
    "t.xlsx": lambda: zipped("[Content_Types].xml"),
    "few bytes, many cells.csv.gz": lambda: gzip.compress(ROWS),
    "blank lines.csv.gz": lambda: gzip.compress(b"\n" * 1_000_000),
    "plain.csv": lambda: ROWS * 6,
    "t.jsonl.gz": lambda: gzip.compress(b'{"a":1}\n' * 200_000),
    "own keys.jsonl": lambda: "".join(f'{{"k{at}":1}}\n' for at in range(2000)),
    "sparse.arff": lambda: (
        "@relation t\n" + "@attribute a real\n" * 1000 + "@data\n" + "{}\n" * 999
    ),
    "rows.parquet": lambda: saved(PARQUET, np.zeros(2_000_000, np.int8)),
    "lists.parquet": lambda: saved(PARQUET, [np.zeros(2_000_000, np.int8)]),
    "texts.parquet": lambda: saved(PARQUET, one_long_text(), store_schema=False),
    "rows.feather": lambda: saved(FEATHER, np.zeros(2_000_000, np.int8)),
    "categories.feather": lambda: saved(FEATHER, one_long_text()),
}


@pytest.mark.parametrize("name", BOMBS)
@pytest.mark.usefixtures("little_memory")
def test_what_unpacks_past_the_memory_is_refused_within_it(write, name):
    path, read_table = write(BOMBS[name](), name), kl.read_table
    tracemalloc.start()
    try:
        with pytest.raises(kl.InputError, match=f"{name} is too large"):
            read_table(path)
        assert tracemalloc.get_traced_memory()[1] < 2 * FREE
    finally:
        tracemalloc.stop()


def test_much_memory_does_not_make_the_refusal_slow(monkeypatch):
    monkeypatch.setattr(limits, "available_bytes", lambda: 1e12)
    assert limits.most_bytes(10_000) == 250e6
    assert limits.most_bytes(10**9) == 100e9


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"1," * 20_000 + b"1\n", "20,001 columns"),
        (b"a\n" + b"x" * 140_000, "131,072"),
        (b"," * 4_000_000, "line longer than the limit"),
    ],
    ids=["columns", "cell", "line"],
)
def test_the_limits_of_text_hold_after_unpacking(read, content, message):
    with pytest.raises(kl.InputError, match=message):
        read(gzip.compress(content, 1), "t.csv.gz")


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux caps a process's memory.")
@pytest.mark.parametrize("stray", ["XFD1048576", "AZ1000000"])
def test_a_stray_cell_far_from_the_table_ends_in_a_message(tmp_path, monkeypatch, stray):
    monkeypatch.setattr(workbook, "available_bytes", lambda: 4e8)
    book = openpyxl.Workbook()
    book.active["A1"] = book.active[stray] = 1
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(kl.InputError, match=r"too large.*stray cell"):
        kl.read_table(tmp_path / "t.xlsx")
