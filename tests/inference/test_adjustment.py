"""Covariates in `compare`, and `given` in the test of independence."""

import numpy as np
import pandas as pd
import pytest

import kernellearn as kl
from kernellearn.inference.adjustment.pursuit import Pursuit


def patients(rng, shift=0.0, rows=240):
    age, site = rng.uniform(20, 80, rows), rng.choice([*"abc"], rows)
    curve = np.cos(age / 9) + (site == "b")
    table = pd.DataFrame({"age": age, "site": site, "marker": curve + rng.normal(0, 0.3, rows)})
    table["ill"] = rng.random(rows) < 0.3 + 0.25 * curve
    in_y = rng.random(rows) < 1 / (1 + np.exp(-1.5 * (curve - 0.5)))
    table["marker"] += shift * in_y
    return table[~in_y], table[in_y]


def compare(x, y, **options):
    return kl.compare(x, y, **{"n_resamples": 99, "covariates": ["age", "site"], **options})


def pvalue(x, y, given, *families):
    return kl.independence_test(x, y, *families, given=given, n_resamples=99, rng=0).pvalue


@pytest.mark.parametrize(
    "shape",
    [
        lambda z: np.sin(2 * z[:, 0]) + np.abs(z[:, 1]),
        lambda z: np.sin(z @ [1, -1, 0.5]),
        lambda z: np.tanh(2 * z[:, 0]) * z[:, 2],
        lambda z: 0 * z[:, 0],
    ],
)
def test_the_terms_span_the_effect_and_little_else(shape, rng):
    z = rng.normal(size=(400, 3))
    pursuit = Pursuit(z, np.zeros(400, int), np.arange(400), 130, rng)
    pursuit.explain((shape(z) + rng.normal(0, 0.3, 400))[:, None])
    axes = pursuit.model.axes
    assert axes.T @ axes == pytest.approx(np.eye(axes.shape[1]), abs=1e-6)
    assert pursuit.model.residuals(shape(z)).std() < 0.1
    assert axes.shape[1] < (60 if shape(z).any() else 12)


def test_a_curved_confounder_is_no_difference_and_hides_none(rng):
    x, y = patients(rng)
    result = compare(x.sort_values("age"), y.sort_values("age"))
    assert kl.two_sample_test(x[["marker"]], y[["marker"]], n_resamples=99, rng=0).pvalue == 0.01
    assert not result.different
    assert {record.name: record.reason for record in result.left_out}["age"] == "covariates"
    assert "approximate" in " ".join(result.notes)
    found = compare(*patients(rng, -0.3))
    low, high = found.columns[0].effect_interval
    assert (found.different, found.columns[0].name) == (True, "marker")
    assert -0.5 < low < -0.3 < high < -0.1


def test_categories_alone_are_strata(rng):
    x, y = patients(rng, rows=60)
    adjusted, stratified = (
        compare(x, y, covariates="site"),
        compare(x, y, covariates=(), strata="site"),
    )
    assert "which is exact" in " ".join(adjusted.notes)
    assert adjusted.to_frame().set_index("name")["effect"].to_dict() == pytest.approx(
        stratified.to_frame().set_index("name")["effect"].to_dict()
    )


def test_tables_that_do_not_overlap_are_refused(rng):
    x, y = patients(rng)
    with pytest.raises(kl.InputError, match="hardly overlap in the covariate 'age'"):
        compare(x[x["age"] < 50], y[y["age"] > 50])
    with pytest.raises(kl.InputError, match="hardly overlap in the covariate 'site'"):
        compare(x[x["site"] == "a"], y[y["site"] != "a"])
    with pytest.raises(kl.InputError, match="do not overlap"):
        compare(x[(x["age"] - 50).abs() > 18], y[(y["age"] - 50).abs() < 8], covariates="age")
    with pytest.raises(kl.InputError, match="'weight', which is not a column"):
        compare(x, y, covariates="weight")


def test_given_takes_out_what_is_shared_and_no_more(rng):
    z, (first, second) = rng.normal(size=(200, 2)), rng.normal(0, 0.4, size=(2, 200))
    x, y = (np.sin(2 * z[:, 0]) + z[:, 1] ** 2 + noise for noise in (first, second))
    assert pvalue(x, y, None) == 0.01 < 0.05 < pvalue(x, y, z)
    assert pvalue(x, y + 3 * first**2, z) == 0.01
    assert pvalue(x, y, z, kl.Gaussian(), kl.Gaussian()) > 0.05
    assert pvalue(x, y, np.c_[z, x]) > 0.05
    with pytest.raises(kl.InputError, match="given must have a row for each of the 200"):
        pvalue(x, y, z[:50])


def test_given_takes_tables_of_any_kind_and_width(rng):
    table = pd.concat(patients(rng)).sample(frac=1, random_state=0)
    table.loc[table.index[:9], "age"] = np.nan
    label = np.where(table["ill"], "ill", "well")
    assert pvalue(table["marker"], label, None) == 0.01
    assert pvalue(table["marker"], label, table[["age", "site"]]) > 0.05
    wide = rng.normal(size=(240, 1)) + 0.3 * rng.normal(size=(240, 150))
    assert pvalue(*(wide.mean(axis=1) + rng.normal(size=(2, 240))), wide) > 0.05


def test_a_dependence_that_changes_its_sign_with_a_covariate_is_found(rng):
    z, (x, noise) = rng.normal(size=(150, 4)), rng.normal(size=(2, 150))
    assert pvalue(x, 0.6 * x * np.sign(z[:, 2]) + noise, z) == 0.01


@pytest.mark.parametrize(
    "effect",
    [
        lambda z: 2.0 * (z[:, 1] > 0.3),
        lambda z: 4 * np.exp(-(z**2).mean(axis=1)),
        lambda z: 2 * np.cos(z[:, 0] * z[:, 3]),
    ],
    ids=["a step", "a link", "a surface"],
)
def test_the_terms_leave_little_of_a_rough_effect(effect, rng):
    z = rng.normal(size=(300, 4))
    pursuit = Pursuit(z, np.zeros(300, int), np.arange(300), 100, rng)
    pursuit.explain(effect(z)[:, None] + rng.normal(0, 0.4, (300, 2)))
    assert pursuit.model.residuals(effect(z)).var() < 0.03 * effect(z).var()
