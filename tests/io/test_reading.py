import csv
import io
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kernellearn as kl

CLEAN = pd.DataFrame(
    {
        "town": ["Köln", "Saint-Étienne", "Genève, GE", "Köln", "Évora", "Évora"],
        "price": [1234.5, 0.25, -17.75, 2500000.0, np.nan, 8.0],
        "rooms": [3, 1, 12, 4, 2, 5],
    }
)
TEXT = CLEAN.to_csv(index=False, lineterminator="\n")
HEADER, *ROWS = TEXT.splitlines(keepends=True)
BODY = "".join(ROWS)


def saved(**options):
    return CLEAN.to_csv(index=False, lineterminator="\n", **options)


def grouped(thousands, decimal, **options):
    marks = str.maketrans({",": thousands, ".": decimal})
    return saved(float_format=lambda value: f"{value:,.2f}".translate(marks), **options)


def notes(frame):
    return " ".join(frame.attrs["notes"])


FORMS = {
    "plain": (TEXT, None),
    "semicolons": (saved(sep=";"), "';'"),
    "tabs": (saved(sep="\t"), "'\\t'"),
    "bars": (saved(sep="|"), "'|'"),
    "decimal commas": (saved(sep=";", decimal=","), "decimal commas"),
    "quoted decimal commas": (saved(decimal=","), "decimal commas"),
    "thousands commas": (grouped(",", "."), None),
    "thousands points": (grouped(".", ",", sep=";"), "decimal commas"),
    "thousands spaces": (grouped("\u202f", ",", sep="\t"), "decimal commas"),
    "thousands apostrophes": (grouped("'", "."), None),
    "exponents": (saved(float_format="%.6E"), None),
    "currency": (saved(float_format="%.2f €"), "in '€'"),
    "units": (saved(float_format="%.2f kEUR"), "in 'kEUR'"),
    "brackets": (TEXT.replace("-17.75", "(17.75)"), None),
    "trailing minus": (TEXT.replace("-17.75", "17.75-"), None),
    "minus sign": (TEXT.replace("-17", "−17"), None),
    "all quoted": (saved(quoting=csv.QUOTE_ALL), None),
    "utf-8 mark": (TEXT.encode("utf-8-sig"), None),
    "utf-16": (TEXT.encode("utf-16"), None),
    "utf-16 big-endian": (("\ufeff" + TEXT).encode("utf-16-be"), None),
    "utf-16 without a mark": (TEXT.encode("utf-16-le"), None),
    "utf-16 big-endian without a mark": (TEXT.encode("utf-16-be"), None),
    "utf-32": (TEXT.encode("utf-32"), None),
    "cp1252": (TEXT.encode("cp1252"), "cp1252"),
    "cp1252 behind a utf-8 mark": (b"\xef\xbb\xbf" + TEXT.encode("cp1252"), "cp1252"),
    "separate accents": (TEXT.replace("ö", "o\u0308", 1), None),
    "crlf": (TEXT.replace("\n", "\r\n"), None),
    "cr": (TEXT.replace("\n", "\r"), None),
    "title": ("Prices, all towns\n\n" + TEXT, "line 3"),
    "padded title": ("Prices,,\n,,\n" + TEXT, "line 3"),
    "metadata": ("Exported by,Ana\nRows,6\n\n" + TEXT, "line 4"),
    "group names": ("place,offer,\n" + TEXT, "line 2"),
    "separator line": ("sep=;\n" + saved(sep=";"), None),
    "blank rows": ("\n" + HEADER + "  \n" + "\n".join(ROWS) + "\n\n", None),
    "bare separators": (HEADER + ",,\n" + BODY + ",,\n", "2 lines as blank"),
    "padding": (saved(sep=";").replace(";", " ; "), "';'"),
    "trailing separators": (TEXT.replace("\n", ",\n"), None),
    "trailing separators below": (HEADER + BODY.replace("\n", ",\n"), None),
    "trailing commas": (saved(sep=";").replace("\n", ",,\n"), "ends of lines"),
    "total": (TEXT + "Total,2501225,27\n", "line 8"),
    **{code: (saved(na_rep=code), code) for code in ("NA", "?", "-", "#DIV/0!", "Null")},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_table_and_notes_its_guess(read, form):
    content, note = FORMS[form]
    frame = read(content)
    pd.testing.assert_frame_equal(frame, CLEAN)
    assert note in notes(frame) if note else not notes(frame)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (saved(sep=":"), {"separator": ":"}),
        (saved(sep="\t"), {"separator": "tab"}),
        (TEXT.encode("utf-16-le"), {"encoding": "utf-16-le"}),
        (TEXT.encode("mac-roman"), {"encoding": "mac-roman"}),
        (saved(na_rep="-999.0"), {"missing": [-999]}),
        (saved(na_rep="unknown"), {"missing": "unknown"}),
        ("a,b,c\n1,2,3\n" + TEXT, {"skip": 2}),
        ("a,b,c\n1,2,3\n" + TEXT, {"header": 2}),
        ("Title\n" + TEXT, {"header": True}),
    ],
)
def test_overrides(read, content, options):
    pd.testing.assert_frame_equal(read(content, **options), CLEAN)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (BODY, CLEAN.set_axis(range(3), axis=1).to_dict("list")),
        ("Title\n1,2.5\n3,4\n", {0: [1, 3], 1: [2.5, 4]}),
        ("1,5;2\n2,5;3\n", {0: [1.5, 2.5], 1: [2, 3]}),
        ("1,2,3\n4,5,6\n", {0: [1, 4], 1: [2, 5], 2: [3, 6]}),
        ("  1.5  -2\n 3.25   4\n", {0: [1.5, 3.25], 1: [-2, 4]}),
        ("a,x\nb,y\na,y\n", {0: ["a", "b", "a"], 1: ["x", "y", "y"]}),
        ("u,v\na,x\nb,y\n", {"u": ["a", "b"], "v": ["x", "y"]}),
        ("0,1\n.5,.25\n.75,.5\n", {"0": [0.5, 0.75], "1": [0.25, 0.5]}),
        ("2019,2020,2021\n5,3,8\n", {"2019": [5], "2020": [3], "2021": [8]}),
        (",a\n0,2.5\n1,3\n", {"Unnamed: 0": [0, 1], "a": [2.5, 3]}),
        ("a,a,a\n1,5,9\n", {"a": [1], "a (2)": [5], "a (3)": [9]}),
        ("v\n1,5\n2\n3,25\n", {"v": [1.5, 2, 3.25]}),
        ('v\n1.5\n""\n\n2\n', {"v": [1.5, np.nan, 2]}),
        ("room\nRoom 1\nRoom 2\n", {"room": ["Room 1", "Room 2"]}),
        ("n,tags\n1,a;b\n2,c;d\n", {"n": [1, 2], "tags": ["a;b", "c;d"]}),
        ('n,say\n1,"a\nb"\n2,"c ""d"""\n', {"n": [1, 2], "say": ["a\nb", 'c "d"']}),
        ("n,ok\n1,TRUE\n2,false\n", {"n": [1, 2], "ok": [True, False]}),
        ("n,m\n1,4th\n2,1st\n", {"n": [1, 2], "m": ["4th", "1st"]}),
        ("n,m\n1,309_1\n2,309_2\n", {"n": [1, 2], "m": ["309_1", "309_2"]}),
        ("n,m\n1,12345678901234567891\n", {"n": [1], "m": ["12345678901234567891"]}),
        ("n,m\n1,-inf\n2,1e999\n", {"n": [1, 2], "m": [-np.inf, np.inf]}),
        ("n,m\n1,1\n2,2\n3,more\n", {"n": [1, 2, 3], "m": ["1", "2", "more"]}),
        ("a;b\n1.234;0,5\n987;1\n", {"a": [1234, 987], "b": [0.5, 1]}),
        ("a;b\n1.234;0.5\n987;1\n", {"a": [1.234, 987], "b": [0.5, 1]}),
        ('a,b\n"1,234",5\n"12,34,567",1\n', {"a": [1234, 1234567], "b": [5, 1]}),
        ("a\tb\n1.234\t5\n2.500\t1\n", {"a": [1.234, 2.5], "b": [5, 1]}),
    ],
)
def test_layouts_and_cells(read, content, expected):
    np.testing.assert_equal(read(content).to_dict("list"), expected)


def test_the_header_can_be_overruled_either_way(read):
    assert list(read("7,3\n4,5\n", header=True).columns) == ["7", "3"]
    assert read("u,v\na,x\n", header=False).to_numpy().tolist() == [["u", "v"], ["a", "x"]]


def test_empty_rows_can_be_kept(read):
    assert read("a,b\n1,2\n,\n3,4\n", missing=[""])["a"].isna().tolist() == [False, True, False]


@pytest.mark.parametrize(("decimal", "value"), [(".", 1.234), (",", 1234)])
def test_an_ambiguous_mark_is_refused_until_it_is_named(read, decimal, value):
    content = "a;b\n987;1\n1.234;2\n"
    with pytest.raises(kl.InputError, match=r"line 3: .*'1.234' .* 1.234 or 1234.*--decimal"):
        read(content)
    assert read(content, decimal=decimal)["a"].tolist() == [987, value]


NUMBERS = "".join(f"{at},{at}.5\n" for at in range(10, 20))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (" \n\n", "is empty"),
        (HEADER, "no rows"),
        (bytes(range(256)), "binary"),
        (TEXT + "Bonn,1\n", "line 8, is ragged: it has 2 fields where line 1 has 3"),
        ('a,b\n"x\ny",1\n\nz,2,3\nw,3\n', "line 5, is ragged"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", "line 2, is ragged"),
        ("a,b,c\n1,4,1\n2,6,6\n3,8\n4,9,2\n", "line 4, is ragged"),
        ("1,2\n3,4,5\n6,7,8\n", "line 2, is ragged"),
        (TEXT + "\nSecond region\n" + TEXT, "line 9: a second table"),
        (TEXT + "\ufeff" + TEXT, "line 8: a second table"),
        ('a,b\n1,2\n3,"4\n5,6\n', "line 3: a quoted cell"),
        pytest.param("a,b\n1,2\n3," + "x" * 200_000, "line 3: .* 131,072", id="long cell"),
        (
            "a,b\n" + NUMBERS + "1,about 5\n",
            "line 12: .*'about 5' is not one.*--missing",
        ),
        ("a,b\n" + NUMBERS + '1,"2,5"\n', "line 12: .*'2,5' is not one.*--decimal"),
        ("a,b\nells,stone\n" + NUMBERS, "line 2: .*units"),
        pytest.param("1," * 20_000 + "1\n", "20,001 columns", id="too wide"),
    ],
)
def test_bad_files_are_refused_in_one_line(read, content, message):
    with pytest.raises(kl.InputError, match=message) as caught:
        read(content)
    assert "t.csv" in str(caught.value)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    "options",
    [{"separator": ";;"}, {"decimal": "·"}, {"encoding": "nope"}, {"header": "yes"}, {"skip": -1}],
)
def test_bad_options_are_named(read, options):
    with pytest.raises(kl.InputError, match=f"{next(iter(options))} must"):
        read(TEXT, **options)


def test_paths_that_are_no_files(tmp_path):
    for path, message in [
        (tmp_path / "no.csv", "no.csv"),
        (tmp_path, "cannot be read"),
        (3, "int"),
    ]:
        with pytest.raises(kl.InputError, match=message):
            kl.read_table(path)


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize("dtype", ["<f4", ">f8", "i2"])
def test_npy(read, dtype):
    assert read(npy(np.eye(2, dtype=dtype)), "t.npy").to_numpy().tolist() == [[1, 0], [0, 1]]


def test_nothing_is_unpickled(read, tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    for content in (npy(np.array([Trap()])), pickle.dumps(Trap())):
        with pytest.raises(kl.InputError, match="never loaded"):
            read(content, "t.npy")
    assert not (tmp_path / "sprung").exists()


def test_parquet(read):
    content = CLEAN.to_parquet()
    pd.testing.assert_frame_equal(read(content, "no suffix"), CLEAN)
    assert read(content, missing=[12, "Köln"]).isna().sum().tolist() == [2, 1, 1]
    with pytest.raises(kl.InputError, match="not a readable Parquet"):
        read(content[:50], "t.parquet")


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    rows=st.lists(st.tuples(st.floats(-1e12, 1e12), st.integers(-999, 10**9)), max_size=8),
    separator=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
)
def test_what_pandas_writes_comes_back_exactly(tmp_path_factory, rows, separator, decimal):
    frame = pd.DataFrame([(0.5, 1), *rows], columns=["a", "b"])
    path = tmp_path_factory.mktemp("written") / "t.csv"
    frame.to_csv(path, index=False, sep=separator, decimal=decimal)
    pd.testing.assert_frame_equal(kl.read_table(path), frame, check_exact=True)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.text('01.,;-"a \t\n\r\0é٣', max_size=30))
def test_any_text_is_read_or_refused(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(text.encode())
    try:
        rows = len(kl.read_table(path))
    except kl.InputError:
        return
    assert 1 <= rows <= len(text.splitlines())
