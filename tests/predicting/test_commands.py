"""`kernellearn fit` and `kernellearn predict`, from the file to the answer."""

import contextlib
import io
import json

import numpy as np
import pandas as pd
import pytest

import kernellearn as kl
from kernellearn import cli
from kernellearn.io import chunks
from kernellearn.predicting import holdout

HOSTILE = "=cmd|<script>"


def run(words):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = cli.main(words.split(" "))
    return code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode()


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("commands")
    area, town = rng.uniform(20, 90, 100).round(1), rng.choice(["Ulm", HOSTILE], 100)
    rent = 10 * area + 200 * (town == "Ulm") + rng.normal(0, 20, 100)
    ids = ["-12", "@home", *(f"{at:05}" for at in range(98))]
    frame = pd.DataFrame(
        {"flat_id": ids, "area": area, "town": town, "rent": [f"${r:.0f}" for r in rent]}
    )
    with contextlib.chdir(folder), pytest.MonkeyPatch.context() as patch:
        patch.setattr(holdout, "_ENOUGH_TESTED", 40)
        frame.assign(
            rent=frame["rent"].mask(frame.index == 4).mask(frame.index == 9, "$999999")
        ).to_csv("train.csv", index=False)
        frame.iloc[::-1, ::-1].to_csv("new.csv", index=False)
        rents = run("fit train.csv --target RENT --out rent.kl --json --html rent.html")
        frame.assign(code=(town == "Ulm") * 7).to_csv("leaky.csv", index=False)
        towns = run("fit leaky.csv --target town --out town.kl --ignore rent --html town.html")
    return folder, rents, towns


@pytest.fixture(autouse=True)
def in_folder(fitted, monkeypatch):
    monkeypatch.chdir(fitted[0])


def test_fit_reports_its_score_beside_a_baseline(fitted):
    code, out, _ = fitted[1]
    report = json.loads(out)
    assert (code, report["task"], report["rows"], report["leaks"]) == (0, "numbers", 99, [])
    assert report["holdout"]["by"] == "random"
    assert 10 < report["score"]["rmse"] < 40 < 150 < report["baseline"]["rmse"]
    assert report["coverage"] > 0.8
    assert [column["name"] for column in report["columns"]] == ["area", "town", "flat_id"]
    assert any("train.csv, line 6" in note for note in report["notes"])
    assert any("999999 at train.csv, line 11" in note for note in report["notes"])
    assert (fitted[0] / "rent.html").read_text("utf-8").count("<img") == 3


def test_fit_names_a_column_that_gives_the_target_away(fitted):
    assert "'code' alone gives the target away" in fitted[2][1]
    assert "calibration error" in fitted[2][1]


def test_predictions_keep_ids_and_order_in_any_chunks(monkeypatch):
    monkeypatch.setattr(chunks, "_CHUNK_ROWS", 33)
    code, out, _ = run("predict rent.kl new.csv --out out.parquet --confidence-level 0.8 --json")
    found, model = pd.read_parquet("out.parquet"), kl.load("rent.kl")
    assert (code, json.loads(out)["rows"]) == (0, 100)
    assert [*found] == ["flat_id", "prediction", "low", "high"]
    assert found["flat_id"].tolist() == pd.read_csv("new.csv", dtype=str)["flat_id"].tolist()
    expected = model.predict("new.csv"), *model.predict_interval("new.csv", 0.8)
    np.testing.assert_allclose(found.iloc[:, 1:].T, expected, rtol=1e-5)


def test_a_spreadsheet_takes_users_text_for_text(fitted):
    code, out, err = run("predict town.kl leaky.csv --type rent=id --html out.html")
    found = pd.read_csv(io.StringIO(out), dtype=str)
    assert [*found] == [
        "flat_id",
        "rent",
        "prediction",
        f"probability_{HOSTILE}",
        "probability_Ulm",
    ]
    assert found["flat_id"][:3].tolist() == ["-12", "'@home", "00000"]
    assert (code, set(found["prediction"])) == (0, {"Ulm", f"'{HOSTILE}"})
    assert "got a ' in front" in err
    assert "<script>" not in (fitted[0] / "out.html").read_text("utf-8")


def test_flags_for_columns_make_cells_blank_and_intervals_wide(fitted):
    (fitted[0] / "odd.csv").write_text("area;town\n50,5;Ulm\n-999;Ulm\n")

    def widths(flags):
        found = pd.read_csv(io.StringIO(run(f"predict rent.kl odd.csv {flags}")[1]))
        return (found["high"] - found["low"]).to_numpy()

    known, blank = widths("--missing area=-999")
    assert 3 * known < blank
    np.testing.assert_allclose(widths("--ignore area"), blank)


def test_a_file_without_a_header_is_matched_by_position(fitted):
    x = np.random.default_rng(0).normal(size=(9, 3)).round(3)
    np.savetxt("bare.txt", x, "%.3f")
    np.savetxt("later.txt", x[:, 1:], "%.3f")
    assert "untested" in run("fit bare.txt --target 0 --out bare.kl")[1]
    assert run("predict bare.kl later.txt")[1] == run("predict bare.kl bare.txt")[1] != ""


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("fit train.csv --target price", "Choose from 'flat_id'"),
        ("fit train.csv --target rent --out train.csv", "overwrite an input"),
        ("fit train.csv --target rent --out a --html a", "the same file"),
        ("fit train.csv --target rent --only rent", "no column to predict"),
        ("fit train.csv --target rent --time town", "dates or numbers"),
        ("fit train.csv --target town --type town=text", "free text"),
        ("predict rent.kl new.csv --out out.xlsx", ".csv, .tsv or .parquet"),
        ("predict rent.kl new.csv --out rent.kl", "overwrite an input"),
        ("predict rent.kl new.csv --type area=category", "learned it as number"),
        ("predict rent.kl new.csv --confidence-level 95", "--confidence-level"),
        ("predict new.csv rent.kl", "not a file that kl.save wrote"),
        ("predict town.kl new.csv", "lacks the column 'code'"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(words, cause):
    code, out, err = run(words)
    assert (code, out) == (2, "")
    assert cause in err


@pytest.mark.parametrize("flaw", ["lots", "inf"])
def test_a_late_flaw_leaves_the_earlier_predictions_whole(fitted, monkeypatch, flaw):
    monkeypatch.setattr(chunks, "_CHUNK_ROWS", 2)
    (fitted[0] / "flawed.csv").write_text("area,town\n" + "50,Ulm\n" * 4 + f"{flaw},Ulm\n")
    (earlier := fitted[0] / "earlier.csv").write_text("earlier")
    code, _, err = run("predict rent.kl flawed.csv --out earlier.csv")
    assert (code, earlier.read_text()) == (2, "earlier")
    assert "line 6" in err
