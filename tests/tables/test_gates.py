"""No gate passes what it should stop, and no description names a false cause."""

import numpy as np
import pandas as pd
import pytest

import kernellearn as kl
from kernellearn.cli import main

X, Y = (pd.DataFrame(v, columns=[*"abc"]) for v in np.random.default_rng(1).normal(size=(2, 40, 3)))
TESTS = {
    "compare": kl.compare,
    "two": kl.two_sample_test,
    "named": lambda x, y, **options: kl.two_sample_test(x, y, kl.Gaussian(), **options),
    "several": lambda x, y, **options: kl.k_sample_test([x, y], **options),
    "independence": kl.independence_test,
}


def compare(x, y, **options):
    return kl.compare(x, y, **{"n_resamples": 99, **options})


def days(start, spread, rng, rows=40):
    return pd.Timestamp(start) + pd.to_timedelta(rng.integers(spread, size=rows), "D")


@pytest.mark.parametrize(
    ("change", "before", "after", "by_default"),
    [
        ("lost", {"d": 1.0}, {}, True),
        ("emptied", {"d": "2024-01-31"}, {"d": None}, True),
        ("retyped", {"d": X["a"]}, {"d": "2024-01-31"}, True),
        ("new", {}, {"d": 1.0}, False),
        ("filled", {"d": None}, {"d": "2024-01-31"}, False),
    ],
)
def test_changes_to_the_columns_count_as_strict_says(change, before, after, by_default):
    results = [
        compare(X.assign(**before), Y.assign(**after), strict=s) for s in (None, True, False)
    ]
    assert [result.different for result in results] == [by_default, True, False]
    assert results[0].schema_changes == [{"name": "d", "change": change}]
    assert f"{change.capitalize()}, which" in str(results[1])


def test_a_lost_column_fails_the_command_and_any_gate(tmp_path):
    X.to_csv(first := str(tmp_path / "x.csv"), index=False)
    Y[["a", "b"]].to_csv(second := str(tmp_path / "y.csv"), index=False)
    flags = [[], ["--min-auc", "0.9"], ["--no-strict"], ["--ignore", "c"]]
    assert [main(["compare", first, second, *more]) for more in flags] == [1, 1, 0, 0]


@pytest.mark.parametrize(
    ("rows", "groups", "emptied"), [(3, 1, False), (12, 1, True), (12, 4, False)]
)
def test_a_sparse_column_is_emptied_only_beyond_chance(rows, groups, emptied):
    x = X.assign(day=np.where(X.index < rows, "2024-01-31", None), g=X.index // groups)
    result = compare(x, Y.assign(day=None, g=100 + Y.index // groups), groups="g")
    assert result.different == bool(result.schema_changes) == emptied


def test_codes_of_which_about_half_are_numerals_are_not_retyped():
    x, y = (["11", "12"] * k + ["A1", "B2"] * (20 - k) for k in (11, 9))
    assert not compare(X.assign(code=x), Y.assign(code=y)).schema_changes
    assert compare(X.assign(code=[11, 12] * 20), Y.assign(code=["A1", "B2"] * 20)).schema_changes


@pytest.mark.parametrize("name", TESTS)
def test_a_level_out_of_reach_gets_more_resamples_or_a_refusal(name):
    x, y = X["a"].to_numpy(), X["a"].to_numpy() + 9
    result = TESTS[name](x, y, alpha=0.005, n_resamples=99, rng=0)
    assert result.pvalue == 0.001
    assert "raised from 99 to 999" in " ".join(result.notes)
    with pytest.raises(kl.InputError, match="alpha=1e-09 is out of reach"):
        TESTS[name](x, y, alpha=1e-9)
    with pytest.raises(kl.InputError, match=r"least p-value possible is 0\.1.*raise alpha"):
        TESTS[name](x[:3], y[:3])


def test_few_groups_or_pairs_are_refused_too():
    x, y = X.assign(g=X.index // 14), Y.assign(g=Y.index // 14 + 9) + 9
    with pytest.raises(kl.InputError, match=r"possible is 0\.1,"):
        compare(x, y, groups="g")
    assert compare(x, y, groups="g", alpha=0.1).different
    with pytest.raises(kl.InputError, match=r"possible is 0\.0625,"):
        kl.two_sample_test(X[:5], Y[:5] + 9, strata=[*range(5)] * 2)
    with pytest.raises(kl.InputError, match=r"possible is 0\.0667,"):
        kl.k_sample_test([[1, 2], [11, 12], [21, 22]])


def test_groups_too_small_for_their_pair_are_refused(tmp_path, capsys):
    table = pd.DataFrame({"arm": [*"aaabbbccc"], "v": X["a"][:9] + np.repeat([0, 9, 18], 3)})
    table.to_csv(path := str(tmp_path / "t.csv"), index=False)
    assert main(["compare", path, "--by", "arm"]) == 2
    assert "out of reach" in capsys.readouterr().err


def test_a_younger_cohort_differs_and_a_later_week_does_not(rng):
    def export(table, week, born):
        order = days(week, 7, rng)
        later = {
            name: order + pd.to_timedelta(rng.integers(most, size=40), "D")
            for name, most in (("shipped", 5), ("paid", 40))
        }
        return table.assign(order=order, born=days(born, 5000, rng), **later)

    x, same, younger = (
        export(*parts)
        for parts in (
            (X, "2024-03-04", "1950"),
            (Y, "2024-03-11", "1950"),
            (Y, "2024-03-11", "1965"),
        )
    )
    passed, failed = compare(x, same), compare(x, younger)
    assert (passed.different, failed.different, failed.columns[0].name) == (False, True, "born")
    assert {record.name for record in failed.left_out} == {"order", "shipped", "paid"}
    options = {"n_resamples": 99, "rng": 0}
    assert kl.two_sample_test(x, same, **options).pvalue > 0.05
    assert kl.two_sample_test(x, younger, **options).subsets[0].description.startswith("born ")
    assert kl.k_sample_test([x, same, younger], **options).pvalue == 0.01


def test_words_shares_and_pictures_follow_the_strata(rng):
    def arm(share, effect):
        site = rng.random(300) < share
        return pd.DataFrame({"site": site, "score": 10 * site + effect + rng.normal(size=300)})

    x, y = arm(0.8, 0), arm(0.2, 1)
    assert x["score"].mean() > y["score"].mean()
    result = compare(x, y, strata="site")
    _, before, _, after = result.columns[0].description.split(";")[0].split()
    assert float(after) - float(before) == pytest.approx(1, abs=0.25)
    drawn = (patch.get_data() for patch in result.plot(window=False).axes[0].patches)
    before, after = (bars.values @ bars.edges[1:] / 100 for bars in drawn)
    assert after - before == pytest.approx(1, abs=0.3)
    test = kl.two_sample_test(x, y, strata="site", n_resamples=99, rng=0)
    assert test.witness([{"score": 11.5}]) < 0 < test.witness([{"score": 9.5}])


def test_a_large_group_counts_once_in_the_words(rng):
    groups = np.r_[np.zeros(60, int), 1:21]
    x = pd.DataFrame({"g": groups, "v": rng.normal(size=80) + 20 * (groups == 0)})
    y = pd.DataFrame({"g": 100 + groups, "v": rng.normal(3, 1, 80)})
    _, before, _, after = compare(x, y, groups="g").columns[0].description.split(";")[0].split()
    assert float(before) < 1 < 2 < float(after)


def test_a_stray_word_is_noted_once():
    x = X.assign(a=["oops", *X["a"][1:]])
    assert sum("'oops'" in note for note in compare(x, Y).notes) == 1
