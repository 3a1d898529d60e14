"""One table in every format, and what is particular to each."""

import bz2
import datetime
import gzip
import io
import json
import lzma
import struct
import sys
import tarfile
import zipfile
from decimal import Decimal

import arff
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import kernellearn as kl
from kernellearn.io.reading import read_cells


def table(seed, shift=0.0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "size": rng.normal(shift, 1, 36).round(3),
            "rooms": rng.integers(1, 6, 36),
            "town": rng.choice(["Köln", "Genève, GE", "St Ives"], 36),
            "code": rng.choice(["007", "07", "7"], 36),
            "sold": rng.random(36) < 0.5,
        }
    )
    frame.loc[3, "size"] = frame.loc[5, "town"] = np.nan
    return frame


def written(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def as_csv(frame):
    return frame.to_csv(index=False).encode()


def as_rows(frame):
    return [list(frame), *frame.astype(object).where(frame.notna(), None).to_numpy().tolist()]


def as_arff(frame):
    kinds = ["REAL", "INTEGER", "STRING", ["007", "07", "7"], ["True", "False"]]
    names, *rows = as_rows(frame)
    attributes = list(zip(names, kinds, strict=True))
    return arff.dumps({"relation": "t", "attributes": attributes, "data": rows}).encode()


def as_stream(frame):
    stored, file = pa.table(frame), io.BytesIO()
    with pa.ipc.new_stream(file, stored.schema) as stream:
        stream.write_table(stored, max_chunksize=10)
    return file.getvalue()


def workbook(change=lambda book: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(book)
    return written(book.save)


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def with_uneven_times(content):
    """A zip archive whose entries announce three times, and give two."""
    old, members = zipfile.ZipFile(io.BytesIO(content)), {}
    for entry in old.infolist():
        members[copy := zipfile.ZipInfo(entry.filename)] = old.read(entry)
        copy.extra = struct.pack("<HHBII", 0x5455, 9, 7, 10**9, 10**9)
    return zipped(members)


def tarred(data):
    file, entry = io.BytesIO(), tarfile.TarInfo("data/t.csv")
    entry.size = len(data)
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        archive.addfile(entry, io.BytesIO(data))
    return file.getvalue()


def as_json(frame, **options):
    return frame.to_json(**{"orient": "records", **options}).encode()


FORMATS = {
    "t.csv": as_csv,
    "t.csv.gz": lambda frame: gzip.compress(as_csv(frame)),
    "T.CSV.BZ2": lambda frame: bz2.compress(as_csv(frame)),
    "t.csv.xz": lambda frame: lzma.compress(as_csv(frame)),
    "t.csv.zst": lambda frame: pa.compress(as_csv(frame), "zstd", asbytes=True),
    "unpacked by the browser.csv.gz": as_csv,
    "t.zip": lambda frame: zipped({"t.csv": as_csv(frame), "__MACOSX/._t.csv": b"\0"}),
    "skippable frame.csv.zst": lambda frame: (
        b"\x50\x2a\x4d\x18\4\0\0\0skip" + pa.compress(as_csv(frame), "zstd", asbytes=True)
    ),
    "uneven times.xlsx": lambda frame: with_uneven_times(workbook(data=as_rows(frame))),
    "t.xlsx": lambda frame: workbook(data=as_rows(frame)),
    "really text.xls": lambda frame: frame.to_csv(index=False, sep="\t").encode("utf-16"),
    "t.jsonl": lambda frame: as_json(frame, lines=True),
    "t.ndjson.gz": lambda frame: gzip.compress(as_json(frame, lines=True)),
    "records.json": lambda frame: as_json(frame, indent=2),
    "columns.json": lambda frame: as_json(frame, orient="columns"),
    "index.json": lambda frame: as_json(frame, orient="index"),
    "split.json": lambda frame: as_json(frame, orient="split"),
    "t.parquet": lambda frame: frame.to_parquet(),
    "t.feather": lambda frame: written(frame.to_feather),
    "t.arrows": as_stream,
    "t.arff": as_arff,
}
X, Y = table(0), table(1, shift=0.6)


def answer(x, y):
    result = kl.compare(x, y, n_resamples=99, rng=0)
    return result.pvalue, result.auc, result.columns


@pytest.fixture(scope="module")
def expected():
    found = answer(X, Y)
    assert {column["name"] for column in found[2]} == set(X)
    return found


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_answer_of_the_frames(write, expected, name):
    x, y = (
        write(FORMATS[name](frame), f"{side}/{name}")
        for side, frame in zip("xy", (X, Y), strict=True)
    )
    assert answer(x, y) == expected


def test_dates_count_alike_however_a_format_spells_them(write):
    days = pd.date_range("2024-01-20", periods=36)
    expected = answer(X.assign(visit=days), Y.assign(visit=days))
    assert "visit" in {column["name"] for column in expected[2]}
    y = write(as_csv(Y.assign(visit=days)), "y.csv")
    spellings = {
        "x.jsonl": (days - pd.Timestamp(0)) // pd.Timedelta("1ms"),
        "x.csv": days.strftime("%d/%m/%Y"),
        "x.xlsx": days,
        "x.parquet": days,
    }
    for name, visits in spellings.items():
        save = FORMATS[name.replace("x.", "t.")]
        assert answer(write(save(X.assign(visit=visits)), name), y) == expected


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz", "t.xlsx", "t.jsonl", "t.feather", "t.arff"])
def test_standard_input_needs_no_suffix(read, monkeypatch, name):
    content = FORMATS[name](X)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    pd.testing.assert_frame_equal(kl.read_table("-"), read(content, name))


def test_standard_input_that_is_empty_or_closed(monkeypatch):
    for stdin, message in [(io.TextIOWrapper(io.BytesIO()), "input is empty"), (None, "piped")]:
        monkeypatch.setattr(sys, "stdin", stdin)
        with pytest.raises(kl.InputError, match=message):
            kl.read_table("-")


@pytest.mark.parametrize(
    "name", ["t.csv.gz", "t.csv.xz", "t.csv.zst", "t.zip", "t.xlsx", "t.parquet", "t.feather"]
)
def test_a_download_that_broke_off_is_refused(read, name):
    content = FORMATS[name](X)
    with pytest.raises(kl.InputError, match=f"{name} is not a readable"):
        read(content[: len(content) * 3 // 4], name)


@pytest.mark.parametrize(
    ("name", "module", "extra"),
    [("t.xlsx", "python_calamine", "excel"), ("t.arff", "arff", "arff")],
)
def test_a_missing_extra_is_named(read, monkeypatch, name, module, extra):
    content = FORMATS[name](X)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(kl.InputError, match=rf"pip install '\.\[{extra}\]'"):
        read(content, name)


def test_an_archive_of_several_files_names_them(read):
    with pytest.raises(kl.InputError, match=r"2 files \('a.csv', 'b.csv'\)"):
        read(zipped({"a.csv": "a\n1\n", "b.csv": "b\n2\n"}), "t.zip")


def test_a_tar_archive_is_refused(read):
    with pytest.raises(kl.InputError, match="tar archive"):
        read(tarred(as_csv(X)), "t.tar.gz")


def test_a_linked_partition_is_read_and_a_bad_link_refused(write, tmp_path):
    for place in ("t/year=2023", "elsewhere"):
        write(pd.DataFrame({"v": [0.5]}).to_parquet(), f"{place}/part.parquet")
    (tmp_path / "t/year=2024").symlink_to(tmp_path / "elsewhere")
    assert read_cells(tmp_path / "t").columns["year"].to_pylist() == ["2023", "2024"]
    for target in ("gone", "t", "elsewhere"):
        (link := tmp_path / "t/year=2025").symlink_to(tmp_path / target)
        with pytest.raises(kl.InputError, match="delete the link"):
            read_cells(tmp_path / "t")
        link.unlink()


def test_far_dates_in_sparks_parquet_are_kept(tmp_path):
    dates = [datetime.datetime(9999, 12, 31, 0, 0, 0, 1), datetime.datetime(1, 1, 1)]
    spark = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    pq.write_table(pa.table({"until": dates}), tmp_path / "t.parquet", **spark)
    assert read_cells(tmp_path / "t.parquet").columns["until"].to_pylist() == dates


def test_a_folder_keeps_the_order_of_its_parts(write, tmp_path, expected):
    for part in range(12):
        write(X[3 * part : 3 * part + 3].to_parquet(index=False), f"x/part.{part}.parquet")
    for name in ("_SUCCESS", ".part.0.parquet.crc", "README.md"):
        write("not Parquet", f"x/{name}")
    assert answer(tmp_path / "x", Y) == expected
    assert "not 'README.md'" in kl.read_table(tmp_path / "x").attrs["notes"][0]


def test_a_folder_gives_its_partitions_and_every_part_its_columns(write, tmp_path):
    write(pd.DataFrame({"a": [1]}).to_parquet(), "zip=007/town=St%20Ives/0.parquet")
    write(pd.DataFrame({"b": [2], "a": [2.5]}).to_parquet(), "zip=7/town=Ulm/0.parquet")
    frame = kl.read_table(tmp_path)
    np.testing.assert_equal(
        frame.to_dict("list"),
        {"a": [1, 2.5], "zip": ["007", "7"], "town": ["St Ives", "Ulm"], "b": [np.nan, 2]},
    )
    assert "not all of the 2 files have 'b'" in frame.attrs["notes"][0]
    write("damaged", "zip=8/1.parquet")
    with pytest.raises(kl.InputError, match=r"1\.parquet' is not a readable Parquet"):
        kl.read_table(tmp_path)
    write("{}", "_delta_log/0.json")
    with pytest.raises(kl.InputError, match="deleted rows"):
        kl.read_table(tmp_path)


@pytest.mark.parametrize(
    ("base", "kind"),
    [(2**60, pa.int64()), (2**64 - 9, pa.uint64()), (Decimal(10**25), pa.decimal128(30, 2))],
)
def test_long_numbers_stay_distinct(write, base, kind):
    def saved(step, name):
        cells = pa.array([base + step] * 19 + [None], kind)
        return write(written(lambda file: pq.write_table(pa.table({"n": cells}), file)), name)

    assert kl.read_table(saved(1, "x.parquet"))["n"][0] == base + 1
    assert kl.compare(saved(1, "x.parquet"), saved(2, "y.parquet"), n_resamples=99).different


@pytest.mark.parametrize("save", [pd.DataFrame.to_parquet, pd.DataFrame.to_csv])
def test_a_saved_index_is_left_out(write, save):
    x = write(save(X.set_axis(np.arange(36) % 4)), "x")
    y = write(save(X.set_axis(np.arange(36) % 4 + 50)), "y")
    result = kl.compare(x, y, n_resamples=99)
    assert not result.different
    assert {column["name"] for column in result.columns} == set(X)
    assert any("Left out" in note for note in result.notes)


SMALL = [["site", "ppm"], ["a", 1.234], ["b", 2.125], ["a", 3.875]]


def cells(frame):
    return [list(frame), *frame.to_numpy().tolist()]


def test_the_first_sheet_with_a_table_is_read_and_named(read):
    content = workbook(
        lambda book: setattr(book["Old"], "sheet_state", "hidden"),
        Cover=[["Survey"], ["by", "Ann"]],
        Old=[["a"], [1], [2], [3]],
        Empty=[],
        Data=SMALL,
        More=[["b"], [4]],
    )
    frame = read(content, "t.xlsx")
    assert cells(frame) == SMALL
    assert "sheet 'Data' was read, and not 'Cover', 'Old'" in frame.attrs["notes"][0]
    for sheet in ("More", " more", 5, "5"):
        assert cells(read(content, "t.xlsx", sheet=sheet)) == [["b"], [4]]
    for sheet, message in [(0, "number from 1 or one of 'Cover'"), ("Empty", "'Empty' is empty")]:
        with pytest.raises(kl.InputError, match=message):
            read(content, "t.xlsx", sheet=sheet)


def test_a_sheet_is_laid_out_as_freely_as_a_text_file(read):
    names, *rows = ([None, *row] for row in SMALL)
    framed = [[], ["Survey of 2020"], [], names, [None, None, "mg/l"], rows[0], [], *rows[1:]]
    framed += [[None, "Total", 7.234], [], ["Source: log"]]
    frame = read(workbook(data=framed), "t.xlsx")
    assert cells(frame) == SMALL
    assert all(f"line {row}" in " ".join(frame.attrs["notes"]) for row in (4, 5, 10, 12))
    assert cells(read(workbook(data=framed), "t.xlsx", skip=3, header=True)) == SMALL


def test_the_cells_of_a_sheet(read):
    rows = [
        ["site", "typed", "text", "wait", 2020],
        ["a", 1.234, "1,5", datetime.timedelta(minutes=2), 1e-20],
        [None, 2.125, "2,25", datetime.timedelta(hours=30), "#DIV/0!"],
    ]
    content = workbook(lambda book: book["data"].merge_cells("A2:A3"), data=rows)
    np.testing.assert_equal(
        cells(read(content, "t.xlsx")),
        [
            [*rows[0][:4], "2020"],
            ["a", 1.234, 1.5, 120, 1e-20],
            ["a", 2.125, 2.25, 108_000, np.nan],
        ],
    )


def test_a_sheets_columns_keep_their_type_unless_they_are_mixed(write):
    noon = datetime.datetime(2024, 5, 1, 12)
    rows = [["n", "when", "mixed"], [1, noon.date(), 1.234], [2.5, noon, "7"], [None, noon, 3]]
    found = read_cells(write(workbook(data=rows), "t.xlsx"))
    assert [column.to_pylist() for column in found.columns.values()] == [
        [1, 2.5, None], [noon.replace(hour=0), noon, noon], ["1.234", "7", "3"]
    ]  # fmt: skip
    assert found.with_points == {"mixed"}


@pytest.mark.parametrize(
    ("second", "names"),
    [
        (["min", "max", "min", "max"], ["site", "ppm min", "ppm max", "pH min", "pH max"]),
        ([2020, 2021, 2020, 2021], ["site", "ppm 2020", "ppm 2021", "pH 2020", "pH 2021"]),
        (["low", "high", "first", "last"], ["site", "low", "high", "first", "last"]),
    ],
)
def test_two_header_rows_with_merged_cells(read, second, names):
    def merge(book):
        for area in ("A1:A2", "B1:C1", "D1:E1"):
            book["data"].merge_cells(area)

    rows = [["a", 1.5, 2.5, 6.5, 7.5], ["b", 0.5, 3.5, 6.25, 8.5]]
    content = workbook(merge, data=[["site", "ppm", None, "pH"], [None, *second], *rows])
    assert cells(read(content, "t.xlsx")) == [names, *rows]


@pytest.mark.parametrize(("save", "name"), [("to_excel", "t.xlsx"), ("to_csv", "t.csv")])
def test_two_levels_of_names_as_pandas_saves_them(tmp_path, save, name):
    levels = pd.MultiIndex.from_product([["a", "b"], ["min", "max"]])
    getattr(pd.DataFrame(np.eye(4) / 2, columns=levels), save)(tmp_path / name)
    assert list(read_cells(tmp_path / name).columns)[1:] == ["a min", "a max", "b min", "b max"]


def test_merged_cells_in_opendocument_fill_their_rows(read):
    def cell(text, more=""):
        start = f'<table:table-cell office:value-type="string" {more}>'
        return f"{start}<text:p>{text}</text:p></table:table-cell>"

    blank, spans = (
        '<table:table-cell table:number-columns-repeated="2"/>',
        'table:number-rows-spanned="2"',
    )
    rows = [
        cell("site") + cell("kind"),
        cell("a", spans) + cell("x"),
        "<table:covered-table-cell/>" + cell("y"),
        cell("b") + cell("z"),
    ]
    spaces = [
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"'
        for n in ("office", "table", "text")
    ]
    content = (
        f"<office:document-content {' '.join(spaces)}><office:body><office:spreadsheet>"
        '<table:table table:name="data">'
        f'<table:table-row table:number-rows-repeated="3">{blank}</table:table-row>'
        + "".join(f"<table:table-row>{blank}{row}</table:table-row>" for row in rows)
        + "</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    book = zipped(
        {"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": content}
    )
    assert cells(read(book, "t.ods")) == [["site", "kind"], ["a", "x"], ["a", "y"], ["b", "z"]]


def test_the_workbooks_process_has_the_callers_path(read, write, monkeypatch):
    library = write("raise ValueError('the one that the caller added')", "lib/python_calamine.py")
    pytest.importorskip("python_calamine")
    monkeypatch.syspath_prepend(library.parent)
    with pytest.raises(kl.InputError, match="the one that the caller added"):
        read(workbook(data=SMALL), "t.xlsx")


def test_json_records_need_not_be_alike(read):
    records = [
        {"a": 1, "at": {"x": 0.5}, "big": 2**60, "v": [1, 2]},
        {"A": "2", "at": {"x": None}, "big": 2**60 + 1, "v": [3, 4]},
        {"a": 3, "v": [5, 6]},
    ]
    text = "\r\n\r\n".join(map(json.dumps, records))
    frame = read(text.encode("utf-16"), "t.jsonl")
    assert list(frame) == ["a", "at.x", "big", "v"]
    np.testing.assert_equal(frame[["a", "at.x"]].to_numpy(), [[1, 0.5], [2, np.nan], [3, np.nan]])
    assert frame["big"].nunique() == 2
    assert np.stack(frame["v"]).tolist() == [[1, 2], [3, 4], [5, 6]]
    assert "'A' was read as another spelling" in frame.attrs["notes"][0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": 1}\n\n{"a": 2\n{"a": 3}\n', "line 3: .* not JSON"),
        ('Export\n{"a": 1}\n', "line 1: .*--skip"),
        ('{"a": 1}\n7\n', "line 2: a record must be"),
        ('{"x": [{"a": 1}], "y": [{"a": 2}]}', "2 lists of records"),
        ("[" * 100_000, "not a readable JSON"),
        ("\n", "is empty"),
    ],
    ids=range(6),
)
def test_bad_json_is_refused(read, text, message):
    with pytest.raises(kl.InputError, match=message):
        read(text, "t.jsonl")


ARFF = """% A comment
@RELATION t
@ATTRIBUTE\t'wind speed'\tINTEGER
@attribute class {1,2}
@attribute day date "yyyy-MM-dd"
@data
1.5, 2, "2024-01-31"

{2 2024-02-01}
?,1,?
"""


def test_arff_with_dates_tabs_and_sparse_rows(read):
    frame = read(ARFF.replace("\n", "\r\n"), "t.arff")
    np.testing.assert_equal(frame["wind speed"].tolist(), [1.5, 0, np.nan])
    assert frame["class"].dtype == "category"
    assert frame["class"].tolist() == ["2", "1", "1"]
    assert frame["day"].tolist()[:2] == [*pd.date_range("2024-01-31", periods=2)]
    with pytest.raises(kl.InputError, match=r"not valid ARFF: .*line 11"):
        read(ARFF + "1,3,?\n", "t.arff")


@pytest.mark.parametrize(
    "line",
    [
        "@attribute b {" + "a," * 50_000,
        "@attribute b {" + "a, " * 50_000 + "x y} z",
        "@attribute b {" + "'a'," * 50_000 + "'x y}",
        "@attribute " + '"' * 100_000,
        " " * 100_000 + "@",
    ],
    ids=range(5),
)
def test_one_long_line_of_arff_does_not_hang(read, line):
    with pytest.raises(kl.InputError, match="not valid ARFF"):
        read(f"@relation t\n{line}\n@data\nunknown\n", "t.arff")
