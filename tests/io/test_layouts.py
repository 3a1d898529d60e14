"""Text files as instruments, R, NumPy and people lay them out."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kernellearn as kl

CLEAN = pd.DataFrame(
    {
        "depth": [10, 20, 35, 40, 55, 60],
        "speed": [4.3, 5.25, -5.9, 4.8, 0.5, 6.1],
        "kind": ["clay", "sand", "clay", "silt", "sand", "clay"],
    }
)
NAMES, ROWS = list(CLEAN), CLEAN.astype(str).to_numpy().tolist()


def lines(separator, *rows):
    return "".join(separator.join(row) + "\n" for row in rows)


def r_table(separator, names="123456"):
    rows = [[f'"{name}"', a, b, f'"{c}"'] for name, (a, b, c) in zip(names, ROWS, strict=True)]
    return lines(separator, [f'"{name}"' for name in NAMES], *rows)


CSV, SPACED = lines(",", NAMES, *ROWS), lines("   ", NAMES, *ROWS)
FORMS = {
    **{f"# header {s!r}": ("# " + lines(s, NAMES, *ROWS), "") for s in " ,\t;"},
    **{
        f"{names!r} over {s!r}": (names + "\n" + lines(s, *ROWS), "line 1")
        for names, s in [
            ("# depth speed kind", ","),
            ("# depth, speed, kind", " "),
            ("# depth,speed,kind", "\t"),
            ("# Columns: depth speed kind", " "),
            ("depth speed kind", "\t"),
        ]
    },
    "logger": ("TOA5,CR1000,CR1000,1234,Std.32\n" + CSV, "line 2"),
    "title of as many words": ("Cores by depth\n" + SPACED, "line 2"),
    "sums without a label": (CSV + "220,15.05,\n", "line 8"),
    "#header": ("#" + SPACED, ""),
    "% header": ("% " + SPACED, ""),
    "comments, then # header": ('# run of Monday\n# by "Ann\n#\n# ' + SPACED, "line 4"),
    "comments, then header": ("# a, b, c\n# x y z\n" + CSV, "line 3"),
    "300 comments": ("# some: setting\n" * 300 + lines("\t", NAMES, *ROWS), "line 301"),
    "# header and units": ("# " + lines(" ", NAMES, ["#", "m", "m/s", "-"], *ROWS), "units"),
    "comment among rows": (lines(" ", NAMES, *ROWS[:3], ["# second day"], *ROWS[3:]), "line 5"),
    "spaces and a tab": ("".join(f"{a}  {b}\t{c}\n" for a, b, c in [NAMES, *ROWS]), "' '"),
    "tabs that align": (lines("\t\t", NAMES) + lines("\t", *ROWS), "' '"),
    "printed frame": (CLEAN.to_string(), "row's name"),
    **{f"write.table {s!r}": (r_table(s), "row's name") for s in " \t,;"},
    "named rows": (r_table(" ", ["Mazda RX4", *"bcdef"]), "row's name"),
    "write.table without quotes": (r_table(" ").replace('"', ""), "row's name"),
    "title over spaces": ("Cores, in metres of depth\n\n" + SPACED, "line 3"),
    "title straight over spaces": ("Cores of the 2020 survey\n" + SPACED, "line 2"),
    "title as wide as the table": ("Cores by depth\n\n" + SPACED, "line 3"),
    "one word over spaces": ("Cores\n" + SPACED, "line 2"),
    "title and footer over spaces": ("Cores\n\n" + SPACED + "\nSource: log 7\n", "footer"),
    **{
        f"legend {row}": (lines("\t", NAMES, row.split(","), *ROWS), "line 2")
        for row in [
            "m,m/s,",
            "[m],[kn],[-]",
            "(cm),(-),",
            "8s,8s,5s",
            "int,float,string",
            "%,°C,-",
            "m,1,",
            "-,-,",
        ]
    },
    "two legends": (lines(",", NAMES, ["m", "km/h", ""], ["int", "dbl", "chr"], *ROWS), "line 3"),
    "underlined": (lines(" ", NAMES, ["-----"] * 3, *ROWS), "line 2"),
    "markdown": (lines(" | ", *(["", *r, ""] for r in [NAMES, ["---"] * 3, *ROWS])), "line 2"),
    "group names in every cell": ("core,core,soil\n" + CSV, "line 2"),
    "empty first column": (lines(",", *(["", *row] for row in [NAMES, *ROWS])), ""),
    "code fence": ("```csv\n" + CSV + "```\n", "footer"),
    **{
        f"footer {footer!r}": (CSV + footer, "footer")
        for footer in [
            "\nSource: station log\n",
            "Source: station log,,\n",
            ",,\nMeasured by the second crew,,\nin 2020,,\n",
            "\n* provisional, see notes, page 4\n",
            "(6 rows)\n",
            "Data provided by the city council,,\n",
            "\nSource: ONS, 2024, table\n",
            "\nCourtesy of NOAA, Boulder, Colorado\n",
            "\nRows,6\n",
            "\x1a",
        ]
    },
    "totals and a footer": (CSV + "Total,15.05,\nMean,2.5,\n\nNote: rounded\n", "line 8"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_layout_gives_the_clean_table_and_says_what_it_skipped(read, form):
    content, note = FORMS[form]
    frame = read(content, "t.txt")
    pd.testing.assert_frame_equal(frame, CLEAN)
    assert note in " ".join(frame.attrs["notes"])


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('20.0  4\t"a b"\n21.5  5\t"c d e"\n', [[20, 4, "a b"], [21.5, 5, "c d e"]]),
        ("# my data\n1.5 2 3\n4.5 5 6\n", [[1.5, 2, 3], [4.5, 5, 6]]),
        ("My three sensors on Monday\n1.5 2 3\n4.5 5 6\n", [[1.5, 2, 3], [4.5, 5, 6]]),
        ('"u" "v"\n"a" "x y" "p"\n"b" "z" "q"\n', [["x y", "p"], ["z", "q"]]),
        ("a b c d\nx y z 1\nu v w 2\n", [["x", "y", "z", 1], ["u", "v", "w", 2]]),
        ("# u v\n1 5 7\n2 6 9\n", [[1, 5, 7], [2, 6, 9]]),
        ('"x"\n"1" 0.5\n"2" 1.5\n', [[0.5], [1.5]]),
        ("big city   pop\nNew York   8.4\nRome       2.8\n", [["New York", 8.4], ["Rome", 2.8]]),
        ("1.5   4\tFord\n2.5   6\tVW Golf\n", [[1.5, 4, "Ford"], [2.5, 6, "VW Golf"]]),
        ("who,n\nAnn,1\nBob,2\nData provided by the council\n", [["Ann", 1], ["Bob", 2]]),
        ("v\n1.5\n  \n2.5\n", [[1.5], [2.5]]),
        ("```csv\nv\n1.5\n2.5\n```\n", [[1.5], [2.5]]),
        # These only look like comments, footers, totals or several columns.
        ("colour,n\n#ff0000,1\nred,2\n#00ff00,3\n", [["#ff0000", 1], ["red", 2], ["#00ff00", 3]]),
        ("a,b\n1,2\n#N/A,4\n5,6\n", [[1, 2], [np.nan, 4], [5, 6]]),
        ("a,b\n1,2\n2,4\n3,6\n", [[1, 2], [2, 4], [3, 6]]),
        ("firm,n\nShell,1\nTotal Energies,2\n", [["Shell", 1], ["Total Energies", 2]]),
        ("firm,n\nBP,171\nJet,169\nTotal,170\n", [["BP", 171], ["Jet", 169], ["Total", 170]]),
        ("who,n\nAnn,1\nBob,2\nMean,7\n", [["Ann", 1], ["Bob", 2], ["Mean", 7]]),
        (
            "say,n\nIt is so,1\nIt is so late by now,\n",
            [["It is so", 1], ["It is so late by now", np.nan]],
        ),
        ("who,n\nAnn,1\nMax,2\n", [["Ann", 1], ["Max", 2]]),
        ("who,n\nAnn,1\n\nBob,\n", [["Ann", 1], ["Bob", np.nan]]),
        ("say,n\nHi,1\nNote: late,2\n", [["Hi", 1], ["Note: late", 2]]),
        ("a,b\n1,2\n3,4\n\n5,\n", [[1, 2], [3, 4], [5, np.nan]]),
        ("a,b,c\n-,-,x\n1,2,y\n3,4,x\n", [[np.nan, np.nan, "x"], [1, 2, "y"], [3, 4, "x"]]),
        ("day\n31 Jan 2024\n30 Jan 2024\n", [[pd.Timestamp(2024, 1, d)] for d in (31, 30)]),
        ("n\tv\n1\t0.1 0.2\n2\t0.3 0.4\n", [[1, "0.1 0.2"], [2, "0.3 0.4"]]),
        ('n,say\n1,"a\nb, c"\n2,5" pipe\n', [[1, "a\nb, c"], [2, '5" pipe']]),
    ],
)
def test_rows(read, content, expected):
    np.testing.assert_equal(read(content, "t.txt").astype(object).to_numpy().tolist(), expected)


@pytest.mark.parametrize(
    ("last", "rows"),
    [
        ("Total;6;1.235,00;9", 3),
        ("Total;6;411,7;0,25", 3),
        ("Average;2;411,67;", 3),
        ("Total;6;1.235;9\nMean;2;412;3", 3),
        ("Total;4;20;1\nTotal;10;1.255,0;10", 4),
        ("Total;6;20;1", 4),
        ("Total;2;411,67;3", 4),
    ],
)
def test_a_last_row_goes_only_if_it_holds_the_totals_or_means(read, last, rows):
    assert len(read(f"firm;a;b;c\nBP;1;1.000,5;2\nJet;2;200,5;3\nEsso;3;34;4\n{last}\n")) == rows


@pytest.mark.parametrize("header", [",a,b\n", "who,a,a\n", "who,a,b\n\n"])
def test_a_code_in_the_first_row_does_not_make_it_the_header(read, header):
    frame = read(header + "Ann,gone,5\nBob,1,6\nCy,2,8\n", missing="gone")
    assert frame.iloc[:, 2].tolist() == [5, 6, 8]


@pytest.mark.parametrize("header", ["#,name", "# of rooms,name", "# rooms,# baths"])
def test_a_hash_that_means_number_stays(read, header):
    assert list(read(header + "\n1,7\n2,9\n").columns) == header.split(",")


MANY = "".join(f"n{at},{at},{at}.5\n" for at in range(10, 20))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('place\tv\nUlm\t1.5\n"\t2.5\n"\t3.5\nBonn\t4.5\n', "line 3: .*ditto mark.* line 4"),
        ('v,place\n1.5,Ulm\n2.5,"\n3.5,Bonn\n4.5,"\n', "line 3: .*ditto mark.* line 5"),
        ('place\tv\nUlm\t1.5\n"\t2.5\n\n"\t3.5\nUlm\t1.5\n', "line 3: .*ditto mark"),
        ('u;v;w\nUlm;a;1\n";b;2\nBonn;";3\nUlm;a;4\n', "line 3: .*ditto mark"),
        ('u;v\na;x\n";y\n";z\n', "line 3: .*ditto mark"),
        ('v place\n1.5 Ulm\n2.5 "\n3.5 "\n5.5 Bonn\n', "line 3: .*ditto mark"),
        ('place\tv\nUlm\t1.5\n"\t2.5\nBonn\t4.5\n', "line 3: .*ditto mark"),
        ('item\tv\n"Big\t1\nnail\t2\npipe 5"\t3\nnut\t4\n', "line 2: a stray quote"),
        ("who,a,b\nAnn,absent,absent\n" + MANY, "line 2: .*'absent' .*is not one"),
        ("who,a,b\n" + MANY + "Ann,absent,absent\n", "line 12: .*'absent' .*is not one"),
        ("who,a,b\n" + MANY + "Ann\n", "line 12, is ragged"),
        ("who,a,b\n" + MANY + "\nPart two\n" + MANY, "line 13, is ragged"),
        ("id,value\n1,4,5\n2,3,7\n", "line 2, is ragged"),
        ("first name,value\nAnn,4,5\nBob,3,7\n", "line 2, is ragged"),
        ("a;b\nx;1;2\nx;3;4\n", "line 1: the header has one name fewer"),
        ("<!DOCTYPE html>\n<p>Sign in, please</p>\n", "web page"),
    ],
)
def test_what_cannot_be_told_is_refused(read, content, message):
    with pytest.raises(kl.InputError, match=message):
        read(content)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    shape=st.tuples(st.integers(2, 9), st.integers(1, 5)),
    delimiter=st.sampled_from([" ", "  ", "\t", ",", ", ", ";"]),
    fmt=st.sampled_from(["%.18e", "%9.4f", "%g"]),
    preamble=st.sampled_from(["", "Run 7, with the second of the two pumps\n"]),
    footer=st.sampled_from(["", "the end", "written by a script, in 2020"]),
)
def test_what_numpy_writes_is_read_as_numpy_reads_it(
    tmp_path_factory, shape, delimiter, fmt, preamble, footer
):
    names = ["depth", "speed", "load", "x", "m"][: shape[1]]
    values = np.random.default_rng(0).normal(size=shape)
    text = io.StringIO()
    np.savetxt(text, values, fmt, delimiter, header=preamble + delimiter.join(names), footer=footer)
    path = tmp_path_factory.getbasetemp() / "saved.txt"
    path.write_text(text.getvalue())
    expected = np.loadtxt(path, delimiter=delimiter.strip() or None, ndmin=2)
    pd.testing.assert_frame_equal(kl.read_table(path), pd.DataFrame(expected, columns=names))
