"""The fast paths of streams/, against slow and obvious ones."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import linalg, stats

from benchmarks.stream_cases import autoregression
from kernellearn.columns.column import Column
from kernellearn.streams import noise
from kernellearn.streams.segmenting import scan
from kernellearn.streams.segmenting.breaks import BreakFit
from kernellearn.streams.segmenting.pieces import visible_cuts
from kernellearn.streams.segmenting.terms import CosineSeries, Term
from kernellearn.streams.watching.baseline import WINDOWS, Baseline, Roles
from kernellearn.streams.watching.channels import Channels
from kernellearn.streams.watching.gauges import NormalScale
from kernellearn.streams.watching.relations import FOLDS, Relations
from kernellearn.streams.watching.tails import Tails

quickly = settings(max_examples=20, deadline=None, derandomize=True)


@pytest.mark.parametrize("kind", ["normal", "heavy", "skewed", "memory", "uneven"])
def test_channels_keep_their_budget_and_still_see_a_shift(kind):
    rng, shape = np.random.default_rng(0), (200, 1200)
    rows = rng.integers(10, 300, shape) * 1.0 if kind == "uneven" else np.full(shape, 100.0)
    values = rng.normal(size=shape) / np.sqrt(rows)
    values += {
        "heavy": lambda: 0.3 * rng.standard_t(3, shape),
        "skewed": lambda: 0.3 * rng.exponential(size=shape),
        "memory": lambda: 0.3 * autoregression(rng, *shape, 0.7),
    }.get(kind, int)()
    values[100:, :200] += 2 * values.std()
    kinds = np.zeros(shape[1], int)
    roles = Roles(kinds, np.arange(shape[1]), kinds == 0, np.full(shape[1], 0.01))
    baseline, _, last = Baseline.of(values[:100], rows[:100], np.empty((100, 0)), roles, 100)
    scores, alarms = [], np.zeros(shape[1], bool)
    for at in range(100, 200):
        score, last = baseline.score(values[at], rows[at], np.empty(0), last)
        scores.append(score)
        alarms |= baseline.evidence(np.array(scores[-WINDOWS[-1] :])) > 1
    assert alarms[200:].mean() <= 0.016
    assert alarms[:200].mean() >= 0.6


@pytest.mark.parametrize("truth", [stats.norm(), stats.t(3)])
def test_tails_reach_beyond_the_reference_about_truly(truth):
    values = truth.rvs((100, 300), random_state=0)
    tails = Tails.of(values, np.full(300, 0.5), np.zeros(300, int), np.arange(300))
    for chance in (0.1, 1e-2, 1e-4):
        claimed = stats.norm.sf(tails(np.full(300, truth.isf(chance))))
        assert 0.7 * chance < np.median(claimed) < chance**0.8


def test_what_its_family_has_done_surprises_a_series_less():
    values = np.random.default_rng(0).normal(size=(100, 4))
    values[::10, 0] = 12
    tails = Tails.of(values, np.ones(4), np.zeros(4, int), np.array([0, 0, 1, 1]))
    _, related, unrelated, _ = stats.norm.sf(tails(np.full(4, 10.0)))
    assert related == pytest.approx(0.1 * 10 / 200, rel=0.01)
    assert unrelated < 1e-3


@quickly
@given(st.lists(st.floats(allow_nan=True), min_size=1, max_size=30))
def test_a_normal_scale_is_finite_and_never_falls(values):
    ordered = np.sort([value for value in values if value == value])
    scores = NormalScale.of(np.array(values))(ordered)
    assert np.isfinite(scores).all()
    assert (np.diff(scores) >= 0).all()


def test_readings_are_what_their_names_say():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2, 440)).round(1)
    x[1] += x[0]
    x[0, ::7] = np.nan
    labels = rng.choice(np.array(["a", "b", None]), 440)
    columns = {"x": Column("number", x[0]), "y": Column("number", x[1])}
    columns["c"] = Column("category", labels)
    channels, readings, _ = Channels.of(columns, [], np.arange(0, 441, 40))
    found = {
        (c.kind, *c.columns): value for c, value in zip(channels.watched, readings[0], strict=True)
    }
    is_known = ~np.isnan(x[0, :40])
    a, b = (channels.gauges[at].scales[0](x[at, :40][is_known]) for at in (0, 1))
    standard = (a - a.mean()) / a.std(ddof=1)
    expected = {
        ("blank", 0): 1 - is_known.mean(),
        ("blank", 2): np.mean([label is None for label in labels[:40]]),
        ("level", 0): a.mean(),
        ("spread", 0): a.std(ddof=1),
        ("peak", 0): np.exp(-(standard**2) / 2).mean(),
        ("repeats", 0): np.mean([u == v for u, v in itertools.combinations(a, 2)]),
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected)
    assert found["pair", 0, 1] == pytest.approx(np.corrcoef(a, b)[0, 1], abs=0.01)


def test_a_relation_is_the_best_canonical_correlation():
    x = np.random.default_rng(0).normal(size=(4000, 6))
    x[:, 1] += x[:, 2] - x[:, 3]
    grams = np.array([part.T @ part for part in np.split(x, FOLDS)])
    relations = Relations.of(grams, len(x), np.repeat([0, 1, 2], 2))
    assert relations.columns == ((0, 1), (1, 0))
    best = np.cos(linalg.subspace_angles(x[:, :2], x[:, 2:])).max()
    assert relations(x, 0) == pytest.approx([best, best], abs=0.002)


def test_cosines_stand_in_for_the_exact_likelihood():
    values = autoregression(np.random.default_rng(0), 200, 1, 0.7)[:, 0]
    fit = noise.Noise.of((values - values.mean())[:, None], np.full((200, 1), 200**-0.5))
    contrasts, exact = linalg.null_space(np.ones((1, 200))), []
    for carry, share in zip(noise.CARRY[::4, 0], noise.SHARE[::4, 0], strict=True):
        kernel = (1 - share) * np.eye(200) + share * linalg.toeplitz(carry ** np.arange(200))
        kernel, seen = contrasts.T @ kernel @ contrasts, values @ contrasts
        variance = seen @ np.linalg.solve(kernel, seen) / 199
        exact.append(-(199 * np.log(variance) + np.linalg.slogdet(kernel)[1]) / 2)
    assert fit.log_evidence[::4, 0] == pytest.approx(exact, abs=1)


@pytest.mark.parametrize("kind", ["step", "bend"])
def test_the_proposed_break_is_the_best_of_all(kind):
    model = CosineSeries(autoregression(np.random.default_rng(0), 40, 1, 0.6)[:, 0])
    fit = BreakFit(model, [Term("trend"), Term("step", 11)])
    likeliest = fit.weights.argmax()
    steps = [Term(kind, at) for at in range(3, 38)]
    best = min(steps, key=lambda step: BreakFit(model, [*fit.terms, step]).squares[likeliest])
    assert fit.proposal(kind) == best
    moved = fit.including(best).without(Term("trend"))
    design = np.hstack([model.columns(term) for term in moved.terms])
    assert moved.gram == pytest.approx((model.precisions[:, None] * design.T) @ design, abs=1e-8)


def test_the_pieces_are_the_best_of_all():
    x = np.random.default_rng(0).normal(size=14) + np.r_[np.zeros(6), np.full(8, 6)]
    x = stats.zscore(x)

    def cost(cuts):
        total = 2 * np.log(14) * len(cuts)
        for part in np.split(x, cuts):
            line = np.polyval(np.polyfit(range(len(part)), part, 1), range(len(part)))
            total += min(part.var() * len(part), np.sum((part - line) ** 2) + np.log(14))
        return total

    options = [[*c] for k in range(4) for c in itertools.combinations(range(3, 12), k)]
    allowed = [cuts for cuts in options if (np.diff(cuts) >= 3).all()]
    assert visible_cuts(x[:, None]) == min(allowed, key=cost) == [6]


def test_a_scan_in_chunks_is_the_scan_of_the_whole(monkeypatch):
    ranks = np.random.default_rng(0).random((300, 3), np.float32)
    ranks[170:, 0] += 0.6
    whole = scan.Scan.of(ranks, 0.05, np.random.default_rng(0))
    monkeypatch.setattr(scan, "_CHUNK", 5000)
    chunked = scan.Scan.of(ranks, 0.05, np.random.default_rng(0))
    assert chunked.peaks == pytest.approx(whole.peaks, rel=1e-3)
    assert chunked.positions()[1] == whole.positions()[1] == pytest.approx(170, abs=2)
    start, split, stop = whole.views.edges[[*whole.split]]
    features = whole.views.white(slice(None))[whole.view]
    gap = features[start:split].mean(axis=0) - features[split:stop].mean(axis=0)
    size = (split - start) * (stop - split) / (stop - start)
    assert whole.peaks[whole.view] == pytest.approx(size * gap @ gap, rel=1e-3)
