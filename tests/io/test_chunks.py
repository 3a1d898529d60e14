"""A file that is read in chunks gives the cells that it gives when it is read whole."""

import gzip
import io
import sys
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import kernellearn as kl
from kernellearn.io import chunks, delimited
from kernellearn.io.options import Overrides
from kernellearn.io.reading import read_cells

ROWS = 1500
FRAME = pd.DataFrame(
    {
        "id": [f"{row:05}" for row in range(ROWS)],
        "size": np.arange(ROWS) / 8,
        "town": ["Ulm"] * 1200 + ["Köln", 'a "b"\nc, d', None] * 100,
    }
)
CSV = FRAME.to_csv(index=False)


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(chunks, "_PIECE_BYTES", 3002)
    monkeypatch.setattr(chunks, "_CHUNK_ROWS", 400)
    monkeypatch.setattr(chunks, "_CHUNK_CELLS", 1500)
    monkeypatch.setattr(delimited, "_LONGEST_LINE", 1000)
    monkeypatch.setattr(delimited, "_EDGE", 500)
    monkeypatch.setattr(delimited, "_LEAST_BLOCK", 200)


def zipped(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("table.csv", CSV)


def partitioned(path):
    for year, part in (2023, FRAME[:700]), (2024, FRAME[700:].drop(columns="size")):
        (path / f"year={year}").mkdir(parents=True)
        part.to_parquet(path / f"year={year}" / "part.parquet", index=False)


WRITERS = {
    "plain.csv": lambda path: path.write_text(CSV, "utf-8"),
    "titled.csv": lambda path: path.write_text(f"Orders\n\n{CSV}\nSource: the shop\n", "utf-8-sig"),
    "windows.csv": lambda path: path.write_text(CSV, "cp1252", newline="\r\n"),
    "wide.txt": lambda path: FRAME.to_csv(path, sep="\t", index=False, encoding="utf-16"),
    "packed.csv.gz": lambda path: path.write_bytes(gzip.compress(CSV.encode())),
    "packed.zip": zipped,
    "lines.jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "list.json": lambda path: FRAME.to_json(path, orient="records"),
    "one.parquet": FRAME.to_parquet,
    "folder": partitioned,
    "batches.feather": lambda path: FRAME.to_feather(path, chunksize=500),
}


def joined(path):
    starts, parts = zip(*chunks.read_chunks(path, Overrides()), strict=True)
    assert list(starts) == np.cumsum([0, *map(len, parts[:-1])]).tolist()
    assert max(map(len, parts)) <= 400
    return pa.concat_tables(pa.table(part.columns) for part in parts).to_pydict(), parts


@pytest.mark.parametrize("name", WRITERS)
def test_chunks_add_up_to_the_whole(name, tmp_path):
    WRITERS[name](path := tmp_path / name)
    (found, parts), whole = joined(path), read_cells(path)
    assert found == pa.table(whole.columns).to_pydict()
    assert sorted(parts[-1].notes) == sorted(whole.notes)
    if whole.lines is not None:
        np.testing.assert_equal(np.concatenate([part.lines for part in parts]), whole.lines)


@pytest.mark.parametrize("name", ["plain.csv", "packed.csv.gz", "list.json", "one.parquet"])
def test_a_pipe_is_read_once(name, tmp_path, monkeypatch):
    WRITERS[name](path := tmp_path / name)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    assert joined("-")[0] == pa.table(read_cells(path).columns).to_pydict()


@pytest.mark.parametrize(
    ("ending", "cause"), [(b"1,2,3,4\n", "line 1602, is ragged"), (b"1,2,\xe9\n", "encoding")]
)
def test_early_chunks_come_before_a_late_flaw_is_met(ending, cause, tmp_path):
    (path := tmp_path / "table.csv").write_bytes(CSV.encode() + ending)
    parts = chunks.read_chunks(path, Overrides())
    assert next(parts)[1].columns["id"][0].as_py() == "00000"
    with pytest.raises(kl.InputError, match=cause):
        list(parts)


def test_a_late_row_of_totals_is_kept_and_named(tmp_path):
    (path := tmp_path / "table.csv").write_text(CSV + "Total,140531.25,\n", "utf-8")
    found, parts = joined(path)
    assert found["id"][-1] == "Total"
    assert "line 1602 ('Total'), was kept" in parts[-1].notes[-1]


def test_a_file_without_rows_is_refused(tmp_path):
    FRAME[:0].to_parquet(path := tmp_path / "none.parquet")
    for wrong, cause in (path, "no rows"), (tmp_path / "absent.csv", "cannot be read"):
        with pytest.raises(kl.InputError, match=cause):
            list(chunks.read_chunks(wrong, Overrides()))
