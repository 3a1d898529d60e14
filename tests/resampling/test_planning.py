"""Tests allow for dependent rows by themselves, and leave independent ones alone."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

import kernellearn as kl
from kernellearn.columns.hints import Hints
from kernellearn.inference.inputs import read_samples
from kernellearn.resampling.groups import find_groups, find_stretches
from kernellearn.resampling.planning import plan, plan_independence
from kernellearn.samples import Sample

QUICK = {"n_resamples": 99, "rng": 0}
SEEDS = st.integers(0, 10**6)


def study_of(*samples, **design):
    sizes = {str(at): len(sample) for at, sample in enumerate(samples)}
    points = np.concatenate(samples).astype(float)
    return plan(Sample(points.reshape(len(points), -1)), sizes, **design)


def series(rng, coefficient, *shape):
    return lfilter([1], [1, -coefficient], rng.normal(size=shape), axis=0)


def sorted_by(rows, *columns):
    return rows[np.lexsort(rows[:, columns[::-1]].T)]


def visits(rng, first=0):
    subject = rng.permutation(np.repeat(np.arange(20), 6))
    pulse = rng.normal(70, 9, 20)[subject] + rng.normal(0, 2, 120)
    return pd.DataFrame({"subject_id": first + subject, "pulse": pulse})


def one_series_twice(rng):
    return kl.two_sample_test(*series(rng, 0.9, 500, 2).T, **QUICK)


def two_unrelated_series(rng):
    return kl.independence_test(*series(rng, 0.9, 300, 2).T, **QUICK)


def a_few_rows_twice(rng):
    x, y = (rng.permutation(rng.normal(size=(500, 6))[np.r_[:500, :10]]) for _ in "xy")
    return kl.two_sample_test(x, y, **QUICK)


def visits_of_one_subject(rng):
    return kl.compare(visits(rng), visits(rng, 100), **QUICK)


@pytest.mark.parametrize(
    ("test", "words"),
    [
        (one_series_twice, "autocorrelation"),
        (two_unrelated_series, "autocorrelation"),
        (a_few_rows_twice, "20 copied rows"),
        (visits_of_one_subject, "marks 40 subjects"),
    ],
)
def test_dependent_rows_raise_no_alarm_and_the_result_says_why(test, words, rng):
    results = [test(rng) for _ in range(6)]
    assert sum(result.pvalue <= 0.05 for result in results) <= 1
    assert all(words in " ".join(str(result).split()) for result in results)


def test_random_walks_are_refused_with_a_remedy(rng):
    with pytest.raises(kl.InputError, match=r"own memory.*differences.*more rows"):
        kl.independence_test(*rng.normal(size=(2, 60)).cumsum(axis=1), blocks="auto")
    with pytest.raises(kl.InputError, match=r"own memory.*differences.*more rows"):
        kl.two_sample_test(*rng.normal(size=(2, 500)).cumsum(axis=1))


def test_a_walk_and_a_total_are_named_and_the_other_columns_tested(rng):
    def table(shift):
        walk, total = rng.normal(size=200).cumsum(), rng.exponential(size=200).cumsum()
        return pd.DataFrame({"price": walk, "sold": total, "mass": rng.normal(shift, 1, 200)})

    result = kl.compare(table(0), table(1), **QUICK)
    assert {entry["name"] for entry in result.left_out} == {"price", "sold"}
    assert [column["name"] for column in result.columns] == ["mass"]
    assert result.different
    assert result.auc < 0.85


def test_sorted_uniform_samples_of_unlike_ranges_are_no_totals(rng):
    x, y = np.sort(rng.uniform(0, [[1], [2]], (2, 300)))
    assert kl.two_sample_test(x, y, **QUICK).pvalue <= 0.01


def test_sorted_uniform_samples_that_start_far_from_zero_are_no_totals(rng):
    assert not study_of(*np.sort(rng.uniform(2, [[3], [3.1]], (2, 300)))).notes


@pytest.mark.parametrize(("columns", "noise"), [(1, 3), (8, 3), (8, 0)])
def test_noise_does_not_hide_a_walk(columns, noise, rng):
    def walks():
        return series(rng, 1, 300, columns) + noise * rng.normal(size=(300, columns))

    assert sum("own memory" in str(planned_or_refused([walks(), walks()])) for _ in range(10)) >= 9


def test_a_clock_does_not_explain_a_series(rng):
    x, y = (np.c_[np.arange(100), series(rng, 0.7, 100)] for _ in "xy")
    assert study_of(x, y).block_length > 5


def test_faint_swings_cost_no_column_where_the_samples_surely_differ(rng):
    x, y = rng.normal(size=(2, 2000, 2)) + [0.02, 0] * series(rng, 1, 2000, 2).T[:, :, None]
    assert study_of(x, y).slow == (0,)
    assert not study_of(x, y + np.array([0, 1])).slow


def test_near_copies_count_once_but_a_tight_cluster_is_a_difference(rng):
    x, y = (rng.permutation(rng.normal(size=(200, 5))[np.r_[:200, :15]]) for _ in "xy")
    jitter = 1e-3 * rng.normal(size=(2, 215, 5))
    assert "30 copied rows" in study_of(x + jitter[0], y + jitter[1]).notes[0]
    x, y = rng.normal(size=(2, 215, 5))
    y[rng.permutation(215)[:25]] = y[0]
    assert len(study_of(x, y + jitter[1]).rows) == 430


def test_shared_runs_feign_no_link_and_a_true_link_keeps_its_rows(rng):
    subject = np.repeat(np.arange(40), rng.integers(2, 11, 40))
    x, y = rng.normal(size=(2, 40, 3))[:, subject] + 0.7 * rng.normal(size=(2, len(subject), 3))
    shared, linked = (
        plan_independence([(Sample(x), None), (Sample(other), None)], None, None, None)[0]
        for other in (y, x + y)
    )
    assert np.diff(shared.rows).min() > 2
    assert len(linked.rows) > len(x) / 2


def test_walks_that_move_together_are_linked_unless_they_merely_grow(rng):
    x, own = series(rng, 1, 300, 2).T
    assert kl.independence_test(x, 3 * x + own, **QUICK).pvalue <= 0.05
    with pytest.raises(kl.InputError, match="own memory"):
        kl.independence_test(*np.exp(np.linspace(0, 2, 300) + 0.02 * np.array([x, own])))


def test_noise_does_not_split_a_long_run(rng):
    subject = np.repeat(np.arange(30), rng.integers(20, 60, 30))
    rows = rng.normal(size=(30, 4))[subject] + 0.2 * rng.normal(size=(len(subject), 4))
    study = study_of(rows[subject < 15], rows[subject >= 15])
    assert len(set(zip(subject[study.rows], study.units, strict=True))) == 30


def test_copies_are_not_the_better_model(rng):
    real, fresh, other = rng.normal(size=(3, 200, 5))
    result = kl.relative_test(real, np.r_[real[:140], fresh[:60]], other, rng=0)
    assert result.pvalue > 0.05
    assert "140 of the 200 rows of a are copies" in result.notes[0]
    with pytest.raises(kl.InputError, match="too few remain"):
        kl.relative_test(real, real, other)


def test_one_block_length_switches_every_guess_off(rng):
    x, y = (series(rng, 0.9, 100, 2).repeat(2, axis=0) for _ in "xy")
    study = study_of(x, y, blocks=1, ids={"id": np.arange(400) // 4})
    assert not study.notes
    assert study.units.tolist() == list(range(400))


def mixed(rng, rows):
    shared = rng.normal(size=(rows, 1))
    return np.c_[shared + rng.normal(size=(rows, 2)), np.exp(shared), shared > 0.5]


INDEPENDENT = {
    "plain": lambda rng: mixed(rng, 200),
    "binary": lambda rng: rng.random((300, 6)) < 0.3,
    "counts": lambda rng: rng.poisson(2, (300, 3)),
    "rounded": lambda rng: mixed(rng, 300).round(1),
    "mostly zero": lambda rng: rng.exponential(size=(300, 3)) * (rng.random((300, 3)) < 0.3),
    "sorted": lambda rng: sorted_by(mixed(rng, 200), 0),
    "sorted downwards": lambda rng: sorted_by(mixed(rng, 200), 2)[::-1],
    "sorted by two columns": lambda rng: sorted_by(mixed(rng, 200), 3, 0),
    "a table of frequencies": lambda rng: sorted_by(rng.random((300, 4)) < 0.4, 0, 1, 2, 3),
    "sorted clusters": lambda rng: sorted_by(
        rng.integers(3, size=(360, 2)) + rng.normal(0, 0.2, (360, 2)), 0
    ),
    "one sorted column": lambda rng: np.sort(rng.normal(size=200)),
}


@pytest.mark.parametrize("draw", INDEPENDENT.values(), ids=INDEPENDENT)
def test_independent_rows_get_the_exact_test(draw, rng):
    assert sum(bool(study_of(draw(rng), draw(rng)).notes) for _ in range(20)) <= 1


@pytest.mark.parametrize("rows", [slice(150, None), slice(100, 140), slice(-30, None)])
def test_a_step_is_not_autocorrelation(rows, rng):
    x, y = rng.normal(size=(2, 300, 3))
    y[rows, 0] += 3
    assert not study_of(x, y).notes


def test_one_stuck_row_is_not_a_few_copies(rng):
    x, y = rng.normal(size=(2, 300, 4))
    y[rng.permutation(300)[:30]] = y[0]
    assert len(study_of(x, y).rows) == 600
    assert kl.two_sample_test(x, y, **QUICK).pvalue <= 0.01


def test_runs_of_one_subject_are_found_without_an_id(rng):
    subject = np.repeat(np.arange(60), rng.integers(2, 11, 60))
    rows = rng.normal(size=(60, 4))[subject] + 0.1 * rng.normal(size=(len(subject), 4))
    study = study_of(rows[subject < 30], rows[subject >= 30])
    assert 50 <= len(study.sides) <= 66


def test_subjects_in_both_samples_swap_within_themselves_and_no_row_drops_out(rng):
    subject = np.r_[np.repeat(np.arange(30), 3), np.repeat(np.arange(10, 40), 3)]
    rows = rng.normal(size=40)[subject] + 0.1 * rng.normal(size=180)
    study = study_of(rows[:90], rows[90:], ids={"patient": subject})
    assert len(study.rows) == 180
    assert sorted(np.bincount(study.strata)) == [2] * 20 + [20]


def test_row_numbers_never_pair(rng):
    x, y = rng.normal(size=(2, 100))
    for samples in (x, y), (np.sort(x), np.sort(y)):
        assert not study_of(*samples, ids={"id": np.tile(np.arange(100), 2)}).notes
    assert study_of(x, x + 0.1 * y, ids={"id": np.tile(np.arange(100), 2)}).strata.max() == 99


def test_one_variable_without_a_memory_leaves_independence_exact(rng):
    both = [(Sample(values), None) for values in (series(rng, 1, 200, 1), rng.random((200, 1)))]
    assert not plan_independence(both, None, None, None)[0].notes


def any_rows(rng):
    rows, columns = int(rng.integers(4, 150)), int(rng.integers(1, 4))
    coefficient, repeats, digits = rng.choice([0, 0.6, 1]), rng.integers(1, 4), rng.choice([0, 9])
    return [
        series(rng, coefficient, rows + extra, columns).round(digits).repeat(repeats, axis=0)
        for extra in rng.integers(30, size=rng.integers(2, 4))
    ]


def planned_or_refused(samples):
    try:
        return study_of(*samples)
    except kl.InputError as error:
        return str(error)


@given(SEEDS)
def test_a_study_keeps_rows_on_their_side_and_tells_of_any_that_it_drops(seed):
    samples = any_rows(np.random.default_rng(seed))
    if isinstance(study := planned_or_refused(samples), str):
        assert "more rows" in study or "more data" in study
        return
    sides = np.repeat(np.arange(len(samples)), [*map(len, samples)])
    assert (study.sides[study.units] == sides[study.rows]).all()
    assert (np.diff(study.rows) > 0).all()
    assert study.notes or len(study.sides) == len(sides)
    tested = np.delete(np.vstack(samples)[study.rows], study.slow, axis=1)
    assert (np.delete(study.points.numbers, study.slow, axis=1) == tested).all()


@given(SEEDS, st.sampled_from([2.0**-40, 2.0**40]))
def test_the_design_does_not_depend_on_the_unit_of_measure(seed, unit):
    samples = any_rows(np.random.default_rng(seed))
    plain, scaled = (planned_or_refused([by * one for one in samples]) for by in (1, unit))
    assert getattr(plain, "notes", plain) == getattr(scaled, "notes", scaled)


def test_one_table_is_grouped_by_near_copies_ids_and_order(rng):
    subject = rng.permutation(np.repeat(np.arange(60), 8))
    levels, noise = rng.normal(size=(60, 5))[subject], rng.normal(size=(480, 5))
    for found in find_groups(levels + 0.01 * noise), find_groups(levels + noise, {"id": subject}):
        assert (pd.factorize(found.labels)[0] == pd.factorize(subject)[0]).all()
    assert find_groups(noise) is find_stretches(noise) is None
    assert find_stretches(sorted_by(mixed(rng, 300), 0)) is None
    assert 10 <= find_stretches(series(rng, 0.8, 500, 2)).labels.max() + 1 <= 50


def test_a_date_puts_shuffled_rows_in_time_order(rng):
    days = pd.DataFrame({"day": pd.date_range("2020", periods=600), "v": series(rng, 0.8, 600)})
    x, y = (part.sample(frac=1, random_state=0) for part in (days[:300], days[300:]))
    result = kl.two_sample_test(x, y, **QUICK)
    assert "in the order of column 'day'" in " ".join(result.notes)
    assert result.block_length == kl.two_sample_test(days[:300], days[300:], **QUICK).block_length


@pytest.mark.parametrize(
    ("name", "spell", "first", "is_id"),
    [
        ("case", "P{:04}".format, 100, True),
        ("patient", "P{:04}".format, 0, True),
        ("patient", int, 100, True),
        ("product", "P{:04}".format, 0, False),
        ("count", int, 100, False),
        ("town", lambda number: "x" * (1 + number % 20) + "y" * (number > 99), 100, False),
    ],
)
def test_repeating_labels_are_ids_only_by_two_signs(name, spell, first, is_id, rng):
    tables = (visits(rng, start) for start in (0, first))
    x, y = ({name: [*map(spell, one["subject_id"])], "v": one["pulse"]} for one in tables)
    study = read_samples({"x": x, "y": y}, None, Hints.of(None, None, None)).study(None, None)
    assert ("subjects" in " ".join(study.notes)) == is_id


def test_samples_that_run_in_parallel_are_compared_side_by_side(rng):
    season = 3 * np.sin(np.linspace(0, 9, 600))
    x, y = (season + series(rng, 0.6, 600) for _ in "xy")
    result = kl.two_sample_test(x, y + 1, **QUICK)
    assert "rise and fall together" in result.notes[0]
    assert result.pvalue <= 0.05
    assert not study_of(*(season + rng.normal(size=(2, 600)))).notes


def test_a_straight_trend_is_a_change_and_a_drifting_walk_is_not(rng):
    assert not study_of(*np.split(np.linspace(0, 6, 800) + rng.normal(size=800), 2)).notes
    with pytest.raises(kl.InputError, match="own memory"):
        study_of(*rng.normal(0.3, 1, (2, 400)).cumsum(axis=1))


def test_long_blocks_are_thinned_to_a_budget(rng):
    x, y = series(rng, 0.9, 1000, 2).T
    result = kl.two_sample_test(x, y + 5, kl.Gaussian(3.0), max_pairs=50_000, **QUICK)
    assert "Thinning" in result.notes[1]
    assert result.pvalue <= 0.02


@pytest.mark.parametrize(("changed", "units"), [(1, 1200), (12, 24)])
def test_a_large_subject_swaps_single_rows_unless_all_have_levels_of_their_own(changed, units, rng):
    shop = np.tile(np.arange(12), 100)
    x, y = (3 * shop + rng.normal(size=1200)).reshape(2, -1)
    y += (rng.choice([-2, 2], 12) * (np.arange(12) < changed))[shop[:600]]
    assert len(study_of(x, y, ids={"shop": shop}).sides) == units
