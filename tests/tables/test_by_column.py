"""Each column's raw p-value, q-value and effect, against the textbook's where there is one."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import kernellearn as kl
from kernellearn.cli import main
from kernellearn.inference.by_column.effects import mean_differences
from kernellearn.inference.by_column.evidence import column_evidence, correlations
from kernellearn.inference.by_column.pvalues import qvalues, raw_pvalues
from kernellearn.inference.linear_model import LinearModel
from kernellearn.report import as_html
from kernellearn.resampling.design import Design
from kernellearn.resampling.permutations import Permutations
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Sample


def pvalues_of(values, design, rng, count=99):
    how = LinearModel.of(design.strata), Permutations(design).draw(count, rng), Runner(1, False)
    return raw_pvalues(column_evidence(Sample(values), design.units, *how))


@settings(max_examples=20)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=9))
def test_qvalues_are_benjamini_and_hochbergs(pvalues):
    assert qvalues(np.array(pvalues)) == pytest.approx(stats.false_discovery_control(pvalues))


def test_correlations_have_the_stated_moments_over_all_splits(rng):
    design = Design.of(3, 8, strata=[0, 0, 1, 0, 0, 0, 0, 1, 1, 1, 1])
    model, splits = LinearModel.of(design.strata), Permutations(design).enumerate(999)
    found, _, skewness = correlations(rng.exponential(size=(11, 3)), model, splits)
    assert found.var(axis=1) == pytest.approx(1 / model.freedom, rel=1e-5)
    assert stats.skew(found, axis=1) == pytest.approx(skewness, abs=1e-5)


def test_many_columns_find_more_than_welchs_test_and_stay_calibrated(rng):
    values, design = rng.normal(size=(16, 800)), Design.of(8, 8)
    values[8:, :30] += 2.2
    found = pvalues_of(values, design, rng)
    welch = stats.ttest_ind(values[:8], values[8:], equal_var=False).pvalue
    assert np.sum(qvalues(found)[:30] <= 0.05) > np.sum(qvalues(welch)[:30] <= 0.05) + 5
    assert np.sum(qvalues(found)[30:] <= 0.05) <= 4
    assert np.mean(found[30:] <= 0.1) == pytest.approx(0.09, abs=0.035)


def test_changes_of_spread_are_found_and_rare_values_are_not(rng):
    values = rng.normal(size=(60, 400))
    values[:, 200:] = rng.random((60, 200)) < 0.02
    values[:15, :20] *= 8
    found = qvalues(pvalues_of(values, Design.of(15, 45), rng)) <= 0.05
    assert found[:20].sum() >= 15
    assert found[20:].sum() <= 2


def test_effects_are_welchs_and_the_paired_ts(rng):
    x, y = rng.normal(size=(12, 2)), rng.normal(1, 3, size=(12, 2))
    paired = mean_differences(np.r_[x, y], Design.of(12, 12, strata=[*range(12)] * 2))
    assert pytest.approx(np.array(stats.ttest_rel(y, x).confidence_interval())) == paired[:, 1:].T
    x[:5, 1] = np.nan
    welch = stats.ttest_ind(y, x, equal_var=False, nan_policy="omit").confidence_interval()
    plain = mean_differences(np.r_[x, y], Design.of(12, 12))
    assert plain[:, 0] == pytest.approx(y.mean(axis=0) - np.nanmean(x, axis=0))
    assert pytest.approx(np.array(welch)) == plain[:, 1:].T


def test_effects_under_terms_are_those_of_least_squares(rng):
    strata, terms, values = np.arange(40) % 4, rng.normal(size=(40, 2)), rng.normal(size=(40, 1))
    regressors = np.c_[np.arange(40) >= 15, terms, np.eye(4)[strata]]
    effect = mean_differences(values, Design.of(15, 25, strata=strata), terms)[0, 0]
    assert effect == pytest.approx(np.linalg.lstsq(regressors, values)[0][0, 0])


def test_effects_follow_a_design_that_was_found(rng):
    subjects = np.repeat(np.arange(24), 4)
    table = pd.DataFrame({"patient_id": subjects, "v": rng.normal(size=24)[subjects]})
    table["v"] += rng.normal(0, 0.1, 96) + (subjects >= 12)
    x, y = table[:48], table[48:]
    means = (side.groupby("patient_id")["v"].mean() for side in (y, x))
    welch = stats.ttest_ind(*means, equal_var=False).confidence_interval()
    assert kl.compare(x, y, n_resamples=99).columns[0].effect_interval == pytest.approx(welch)


def test_the_table_has_every_kind_of_column(rng, tmp_path):
    def table(shift):
        return pd.DataFrame(
            {
                "=dose": rng.normal(9 * shift, 1, 40),
                "smokes": rng.permutation(["no"] * (30 - 20 * shift) + ["yes"] * (10 + 20 * shift)),
                "rare": rng.permutation(40) < shift,
                "town": rng.choice([*"abc"], 40),
                "huge": rng.permutation([np.inf, *range(39)]) / 7,
            }
        )

    x, y = table(0), table(1)
    result = kl.compare(x, y, n_resamples=99)
    frame = result.to_frame().set_index("name")
    assert frame.loc["=dose", "qvalue"] < 1e-9 < result.pvalue
    assert frame.loc["smokes", "measure"] == "share of 'yes'"
    assert frame.loc["rare", "effect_low"] < -0.04
    assert frame.loc[["town", "huge"], "effect"].isna().all()
    assert "+0.5 [0.3, 0.7] of 'yes'" in str(result)
    assert "All columns" in as_html(result)

    pd.concat([x.assign(arm="a"), y.assign(arm="b"), x.assign(arm="c")]).to_csv(
        source := str(tmp_path / "all.csv"), index=False
    )
    words = ["compare", source, "--by", "arm", "--resamples", "99", "--control", "a", "--table"]
    assert [main([*words, str(tmp_path / name)]) for name in ("t.csv", "t.xls", "all.csv")] == [
        1,
        2,
        2,
    ]
    written = pd.read_csv(tmp_path / "t.csv")
    assert written.loc[0, ["x", "y", "name"]].tolist() == ["arm = a", "arm = b", "'=dose"]
    assert written.loc[0, "effect"] == pytest.approx(frame.loc["=dose", "effect"])


def test_a_code_for_missing_stays_out_of_effects_and_covariates(rng):
    x, y = (pd.DataFrame(rng.normal(50, 9, (40, 3)), columns=["v", "w", "age"]) for _ in "xy")
    y.loc[:2, "v"], y.loc[3:4, "age"], x.loc[0, "w"] = -999, 999, 99
    columns = kl.compare(x, y, n_resamples=99).to_frame().set_index("name")
    assert columns["measure"][["v", "w"]].tolist() == ["mean, without -999", "mean"]
    assert columns["effect"]["v"] == pytest.approx(y["v"][3:].mean() - x["v"].mean())
    coded, blank = (
        kl.compare(x, own, covariates="age", n_resamples=99) for own in (y, y.replace(999, np.nan))
    )
    assert coded.columns == blank.columns
    assert "In the covariate 'age', 999 was read as missing." in coded.notes


def test_searches_that_overstate_their_evidence_gain_no_weight(rng):
    design, points = Design.of(10, 10), Sample(rng.normal(size=(20, 50)))
    how = LinearModel.of(design.strata), Permutations(design).draw(199, rng), Runner(1, False)
    searches = rng.exponential(size=(50, 200))
    honest, inflated = (column_evidence(points, design.units, *how, searches + c) for c in (0, 2))
    assert inflated == pytest.approx(honest, abs=0.4)
