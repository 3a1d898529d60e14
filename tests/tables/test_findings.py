"""Differences that hide in a few columns or rows: their AUC, their subsets and the gates."""

import re
import warnings

import numpy as np
import pandas as pd
import pytest

import kernellearn as kl


def frames(rng, rows=400, columns="abcd"):
    return (
        pd.DataFrame(rng.normal(50, 10, (rows, len(columns))).round(1), columns=[*columns])
        for _ in "xy"
    )


def compare(x, y, **options):
    result = kl.compare(x, y, **{"n_resamples": 99, **options})
    adjusted = [record.pvalue for record in [*result.columns, *result.subsets]]
    assert min(adjusted) >= result.pvalue
    return result


def test_a_rounded_column_is_named_and_sized(rng):
    x, y = frames(rng)
    result = compare(x, y.assign(c=y["c"].round()))
    # A tenth of x's values are whole too, and half of those are ranked wrongly.
    assert (result.auc, result.columns[0].auc) == pytest.approx((0.95, 0.95), abs=0.025)
    assert result.columns[0].description.startswith("lost precision: multiples of 1 ")
    assert [subset.columns for subset in result.subsets] == [("c",)]


def test_a_joint_change_names_its_columns_in_their_own_units(rng):
    x, y = frames(rng, columns="abc")
    x["shop"], y["shop"] = rng.choice(["north", "south", "west"], (2, 400))
    # Within each shop, but not overall, the values of b change.
    y["b"] = np.sort(y["b"].to_numpy())[y["shop"].rank(method="first").astype(int) - 1]
    # By chance, these draws of a and c also differ, with an adjusted p-value of 0.01.
    result = compare(x, y, n_resamples=199, alpha=0.005)
    (subset,) = result.subsets
    assert (sorted(subset.columns), result.joint_only) == (["b", "shop"], True)
    assert re.search(r"shop is (not )?'\w+'", subset.description)
    assert re.search(r"b (above|below) [456]\d.*: [\d.]+% of x, [\d.]+% of y", subset.description)
    assert subset.description in str(result)
    (same,) = kl.two_sample_test(x, y, n_resamples=199, alpha=0.005, rng=0).subsets
    assert (same.columns, same.description) == (subset.columns, subset.description)
    assert result.to_dict()["subsets"][0]["columns"] == list(subset.columns)
    assert result.auc > 0.75
    assert {"b", "shop"} == set(list(result.typical_rows[0].cells)[:2])
    first = result.plot(window=False).axes[0]
    assert {first.get_xlabel(), first.get_ylabel()} == {"b", "shop"}


def test_a_clear_change_in_a_few_rows_can_fail_the_gate(rng):
    x, y = frames(rng, rows=500, columns="ab")
    y.loc[y.index % 20 == 0, "a"] = 0
    passed, failed = (compare(x, y, min_auc=0.6, min_share=share) for share in (0.1, 0.03))
    assert (passed.different, failed.different, failed.pvalue) == (False, True, 0.01)
    assert failed.changed_share == pytest.approx(0.05, abs=0.015)
    assert "reaches the minimum share of 3%" in str(failed)
    assert [row.cells["a"] for row in failed.typical_rows if row.table == "y"] == [0] * 3


def test_many_categories_get_their_full_auc(rng):
    names = rng.permutation([f"k{at}" for at in range(130)])
    result = compare({"c": rng.choice(names[:100], 750)}, {"c": rng.choice(names[30:], 750)})
    # 30% of either table's rows can be told for certain, and the others not at all.
    assert result.auc == pytest.approx(1 - 0.7**2 / 2, abs=0.04)
    assert re.match("(new|lost) values .*; (new|lost) values", result.columns[0].description)


def test_free_text_is_compared(rng):
    words = ["the", "parcel", "came", "late", "early", "today", "was", "fine", "broken", "thanks"]
    x, z, *others = ([" ".join(rng.choice(words, 7)) for _ in range(80)] for _ in range(10))
    pairs = zip(others[::2], others[1::2], strict=True)
    assert sum(compare({"note": a}, {"note": b}).different for a, b in pairs) <= 1
    result = compare({"note": x}, {"note": [text.replace("fine", "refund") for text in z]})
    assert result.different
    assert result.auc > 0.65
    assert "texts with 'refund' 0% → " in result.columns[0].description


def test_strict_counts_changes_to_the_columns_themselves(rng):
    x, y = frames(rng, rows=30, columns="ab")
    x = x.assign(old=1, junk=1, day="2024-01-31", flag=[True, False] * 15)
    y = y.assign(new=1, day=None, flag=[1, 0] * 15)
    assert not compare(x, y, strict=False).different
    assert not compare(x, y, strict=True, only=["a", "b"]).different
    result = compare(x, y, strict=True, ignore="junk")
    assert str(result).startswith("Different in their columns")
    assert {record.name: record.change for record in result.schema_changes} == {
        "old": "lost",
        "new": "new",
        "day": "emptied",
        "flag": "retyped",
    }
    assert {record["name"]: record["reason"] for record in result.to_dict()["left_out"]} == {
        "old": "only in x",
        "new": "only in y",
        "junk": "as asked",
        "day": "dates or times",
    }


def test_blocks_keep_a_slow_series_from_passing_for_a_change(rng):
    series = pd.DataFrame(rng.normal(size=(700, 4))).ewm(alpha=0.1).mean()[100:]
    naive, blocked = (compare(series[:300], series[300:], blocks=b) for b in (1, None))
    assert (naive.different, blocked.different) == (True, False)
    assert "autocorrelation" in str(blocked)
    assert naive.auc_interval[0] > 0.7
    assert blocked.auc_interval[0] < 0.5
    assert blocked.block_length > 10


def test_the_filters_of_warnings_are_left_alone(monkeypatch):
    """They are the whole process's, so changing them is not safe under a caller's threads."""
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert "max_pairs leaves" in " ".join(
            compare(range(5), np.arange(99) / 2, max_pairs=300).notes
        )
