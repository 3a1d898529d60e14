import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from kernellearn.columns.column import Column
from kernellearn.inference.inputs import Inputs
from kernellearn.resampling.design import Design
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Sample
from kernellearn.tables import effect
from kernellearn.tables.auc import split
from kernellearn.tables.parzen import ParzenWindows


def held_out_effect(matrix, rng, groups=None, learn=False):
    columns = {str(at): Column("number", values) for at, values in enumerate(matrix.T)}
    given = Inputs(Sample(matrix), dict.fromkeys("xy", len(matrix) // 2), groups, columns=columns)
    study = given.study(1, None)
    return effect.held_out_effect(given, study, rng, Runner(1), learn=learn)


def slow_auc(scores, rows):
    """Every pair of units within a stratum, the strata weighted by mn / (m + n)."""
    total = weight = 0
    for _, stratum in pd.DataFrame(
        {"score": scores, "stratum": rows.strata, "unit": rows.units, "from_x": rows.from_x}
    ).groupby("stratum"):
        x, y = (
            [unit["score"].to_numpy() for _, unit in stratum[mask].groupby("unit")]
            for mask in (stratum["from_x"], ~stratum["from_x"])
        )
        wins = [(np.sign(a[:, None] - b).mean() + 1) / 2 for a, b in itertools.product(x, y)]
        share = len(x) * len(y) / (len(x) + len(y))
        total, weight = total + share * np.mean(wins), weight + share
    return total / weight


@given(seed=st.integers(0, 999), strata=st.sampled_from([1, 2, 6, 24]))
def test_the_split_keeps_units_whole_and_the_auc_is_the_slow_one(seed, strata):
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(48), rng.integers(1, 4, 48))
    matrix = rng.normal(size=(len(groups), 1))
    design = Design.of((groups < 24).sum(), (groups >= 24).sum(), groups, groups % strata)
    training, held_out = split(matrix, [[0]], design, rng)
    assert sorted([*training.positions, *held_out.positions]) == list(range(len(groups)))
    assert not set(groups[training.positions]) & set(groups[held_out.positions])
    if strata > 2:
        assert not set(design.strata[training.units]) & set(design.strata[held_out.units])
    scores = rng.integers(0, 5, len(held_out)) * 1.0
    auc, (low, high) = held_out.auc(scores), held_out.auc_interval(scores)
    assert auc == pytest.approx(slow_auc(scores, held_out))
    assert 0 <= low < auc < high <= 1


@pytest.mark.parametrize("design", ["rows", "groups", "pairs"])
def test_the_interval_covers_a_known_auc(design, rng):
    """Scores are N(1, 1) against N(0, 1). A pair shares an offset, and a group its score."""
    labels = {"groups": np.arange(240) // 3, "pairs": np.arange(240) % 120}
    groups, strata = (labels[name] if design == name else None for name in labels)
    _, rows = split(rng.normal(size=(240, 1)), [[0]], Design.of(120, 120, groups, strata), rng)
    covered = 0
    for _ in range(80):
        noise = rng.normal(size=240)[rows.units] + 3 * rng.normal(size=240)[rows.strata]
        low, high = rows.auc_interval(rows.from_x + noise)
        covered += low <= norm.cdf(1 / np.sqrt(2)) <= high
        assert high - low < (0.55 if design == "groups" else 0.3)
    assert covered >= 71


def test_one_changed_column_among_many_gives_nearly_the_best_auc(rng):
    matrix = rng.normal(size=(800, 30))
    matrix[:400, 7] += 1
    matrix[0, 7] = 1e12
    found = held_out_effect(matrix, rng)
    assert found.auc == pytest.approx(norm.cdf(1 / np.sqrt(2)), abs=0.06)
    assert found.column_aucs.pop("7") == pytest.approx(norm.cdf(1 / np.sqrt(2)), abs=0.04)
    assert np.mean(list(found.column_aucs.values())) == pytest.approx(0.5, abs=0.015)


def test_the_learned_classifier_sees_a_column_that_no_longer_follows_three_others(rng):
    matrix = rng.normal(size=(400, 5))
    matrix[:, 0] = matrix[:, 1:4].sum(axis=1) + 0.1 * matrix[:, 0]
    rng.shuffle(matrix[200:, 0])
    quick, learned = (held_out_effect(matrix, rng, learn=learn).auc for learn in (False, True))
    assert learned > max(0.9, quick + 0.05)


def test_choosing_among_many_columns_does_not_inflate_the_auc(rng):
    trials = [held_out_effect(rng.normal(size=(60, 40)), rng) for _ in range(12)]
    assert np.mean([trial.auc for trial in trials]) == pytest.approx(0.5, abs=0.07)


def test_large_tables_are_sampled_across_all_groups(monkeypatch, rng):
    monkeypatch.setattr(effect, "MOST_ROWS", 50)
    groups = np.arange(4000) // 100
    found = held_out_effect(rng.normal(size=(4000, 2)), rng, groups)
    assert len(set(groups[found.positions])) == 40
    assert "100 training rows and 100 held-out rows, of 4,000" in found.notes[0]


def test_columns_are_scored_together_as_each_is_alone(rng):
    table = rng.normal(size=(80, 6)) * np.repeat([1, 3], 40)[:, None]
    table[:, 1], table[:25, 2] = table[:, 1].round(), np.nan
    training, held_out = split(table, [[0]], Design.of(40, 40, strata=np.arange(80) % 2), rng)
    columns = [Column("number", own) for own in table[[*training.positions, *held_out.positions]].T]
    windows = ParzenWindows(training, len(held_out))
    together = np.array([own.scores for own in windows.on_columns(columns)])
    alone = [next(windows.on_columns([column])).scores for column in columns]
    assert together == pytest.approx(np.array(alone), abs=1e-9)
    scores = together[:, len(training) :]
    assert held_out.aucs(scores) == pytest.approx([slow_auc(own, held_out) for own in scores])
