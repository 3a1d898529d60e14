import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

import kernellearn as kl
from kernellearn.resampling.holdout import hold_out
from kernellearn.resampling.planning import plan
from kernellearn.samples import pool


def series(rng, coefficient, rows=300, columns=1):
    return lfilter([1], [1, -coefficient], rng.normal(size=(rows + 100, columns)), axis=0)[100:]


def study_of(x, y, **design):
    points, m = pool(x, y)
    return plan(points, {"x": m, "y": len(points) - m}, **design)


@given(st.integers(40, 200), st.integers(40, 200), st.integers(2, 20), st.sampled_from([0, 0.9]))
def test_blocks_are_equal_runs_of_neighbours_on_one_side(m, n, length, coefficient):
    rng = np.random.default_rng(m)
    x, y = series(rng, coefficient, m), series(rng, coefficient, n)
    study = study_of(x, y, blocks=length)
    runs = study.rows[np.argsort(study.units, kind="stable")].reshape(len(study.sides), -1)
    assert (np.diff(runs) == 1).all()
    assert ((runs >= m) == study.sides[:, None]).all()
    assert np.bincount(study.sides).tolist() == [m // length, n // length]
    assert 2 * length <= 3 * runs.shape[1] <= 3 * length
    assert len(set(study.rows)) == len(study.rows)
    assert (study.points.numbers == np.vstack([x, y])[study.rows]).all()
    left_out = m + n - len(study.rows)
    assert (f"leave out {left_out} row" in study.notes[0]) == (left_out > 0)


def test_a_real_change_is_still_found_in_blocks(rng):
    result = kl.two_sample_test(series(rng, 0.8), series(rng, 0.8) + 2.5, blocks="auto", rng=0)
    assert result.pvalue < 0.01
    assert f"blocks of {result.block_length}," in result.notes[0]


def test_blocks_of_one_row_are_the_plain_test(rng):
    x, y = rng.normal(size=(2, 40, 2))
    assert (
        kl.two_sample_test(x, y, blocks=1, rng=0).pvalue == kl.two_sample_test(x, y, rng=0).pvalue
    )


def test_a_longer_memory_gets_longer_blocks(rng):
    lengths = [
        study_of(series(rng, a, 2000), series(rng, a, 2000), blocks="auto").block_length
        for a in (0, 0.5, 0.95)
    ]
    assert lengths[0] <= 8 < lengths[1] < lengths[2] / 1.5


def test_a_holdout_takes_whole_blocks(rng):
    study = study_of(series(rng, 0.9), series(rng, 0.9), blocks=30)
    training, held_out, *_ = hold_out(study.design, rng)
    assert len(training) == len(held_out)
    assert set(study.units[training]).isdisjoint(study.units[held_out])


@pytest.mark.parametrize(
    ("draw", "noted"),
    [
        (lambda rng: series(rng, 0.5), True),
        (lambda rng: rng.normal(size=(600, 1)) * np.exp(series(rng, 0.9, 600) / 2), True),
        (lambda rng: np.hstack([series(rng, 0.8), rng.standard_cauchy((300, 30))]), True),
        (lambda rng: np.repeat(rng.normal(size=50), 50) + 4 * rng.normal(size=2500), True),
        (lambda rng: rng.normal(size=(300, 5)) + 10 * rng.normal(size=5), False),
        (lambda rng: rng.random((500, 100)) < 0.005, False),
        (lambda rng: np.ones(50), False),
    ],
    ids=["level", "spread", "one column", "slow drift", "shifted", "rare values", "constant"],
)
def test_blocks_are_chosen_for_dependence_alone(draw, noted, rng):
    found = [bool(study_of(draw(rng), draw(rng)).notes) for _ in range(20)]
    assert abs(sum(found) - 20 * noted) <= 1


def test_the_printed_result_says_what_was_allowed_for(rng):
    x, y = series(rng, 0.7, 200), series(rng, 0.7, 200)
    for options in ({}, {"family": kl.Gaussian(), "null": "asymptotic"}):
        assert "autocorrelation" in str(kl.two_sample_test(x, y, rng=0, **options))


def test_what_a_design_explains_gets_no_note(rng):
    labels = np.repeat(np.arange(20), 10)
    x, y = (3 * rng.normal(size=20)[labels] + rng.normal(size=200)).reshape(2, 100)
    assert study_of(x, y).notes
    assert not study_of(x, y, groups=labels).notes
    assert not study_of(x, y, strata=labels).notes
    trend = np.arange(100.0)
    assert not study_of(*(trend + rng.normal(size=(2, 100))), strata=[*range(100)] * 2).notes


def test_a_kernel_decides_which_rows_are_alike(rng):
    x, y = (np.c_[series(rng, 0.8), rng.normal(size=300)] for _ in "xy")
    assert study_of(x, y, family=kl.Gaussian().on(0)).notes
    assert not study_of(x, y, family=kl.Gaussian().on(1)).notes
    weather = np.array(["sun", "rain"])[np.cumsum(rng.random((2, 300)) < 0.1, axis=1) % 2]
    assert study_of(*weather.tolist(), family=kl.Delta(), blocks="auto").block_length > 10


def test_blocks_stay_within_strata(rng):
    sites = np.tile([0, 1], 200)
    study = study_of(*rng.normal(size=(2, 200)), strata=sites, blocks=10)
    assert (study.strata[study.units] == sites[study.rows]).all()
    assert np.bincount(study.strata).tolist() == [20, 20]


def test_runs_of_pairs_swap_together(rng):
    order = rng.permutation(300)
    times = np.append(np.arange(300), order)
    x, y = series(rng, 0.8), series(rng, 0.8)[order]
    assert study_of(x, y, strata=times).notes
    study = study_of(x, y, strata=times, blocks=30)
    for stratum in range(10):
        first, second = (
            times[study.rows[study.units == u]] for u in np.where(study.strata == stratum)[0]
        )
        assert sorted(second) == list(first) == list(range(first[0], first[-1] + 1))


def test_a_trend_is_said_to_outlast_the_blocks(rng):
    notes = study_of(*np.arange(120.0).reshape(2, 60), blocks=5).notes
    assert "lasts too long" in notes[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"blocks": 0}, "whole number of at least 1"),
        ({"blocks": 2.5}, "whole number"),
        ({"blocks": True}, "whole number"),
        ({"blocks": "long"}, "'auto'"),
        ({"blocks": 30}, "only one whole block"),
        ({"blocks": 1000}, "no whole block"),
        ({"blocks": 5, "groups": range(100)}, "cannot be combined with groups"),
        ({"blocks": 5, "family": kl.Gaussian(), "null": "asymptotic"}, "cannot take blocks"),
    ],
)
def test_bad_blocks_are_refused(options, message, rng):
    with pytest.raises(kl.InputError, match=message):
        kl.two_sample_test(*rng.normal(size=(2, 50)), **options)
