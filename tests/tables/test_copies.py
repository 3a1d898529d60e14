"""`find_copies`, and its command."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import kernellearn as kl
from kernellearn.cli import main
from kernellearn.pairs import nearest
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Sample
from kernellearn.tables.copying.excess import cells_of, region_sums
from kernellearn.tables.copying.twins import Twins


def people(rng, rows=400):
    table = pd.DataFrame(rng.normal(size=(rows, 7)) * 10.0 ** np.arange(7)).add_prefix("v")
    towns = rng.choice(np.array(["Oslo", "Lima", None]), rows)
    return table.assign(town=towns, v0=table["v0"].where(rng.random(rows) < 0.9))


def find(*tables, **options):
    return kl.find_copies(*tables, n_resamples=99, **options)


def test_the_nearest_rows_are_those_of_a_full_search(rng, monkeypatch):
    reference, queries = (rng.normal(5, size=(rows, 4)).astype("f4") for rows in (600, 50))
    expected = cdist(queries, reference).argsort(axis=1)[:, :3]
    assert (nearest.nearest_rows(reference, queries, 3, rng, Runner()) == expected).all()
    monkeypatch.setattr(nearest, "MOST_EXACT_ROWS", 0)
    monkeypatch.setattr(nearest, "_LEAF", 80)
    assert (nearest.nearest_rows(reference, queries, 3, rng, Runner()) == expected).mean() > 0.95


def test_sums_over_regions_count_the_rows_inside(rng):
    cells = cells_of(rng.poisson(3, (2, 200)) ** 3.0, rng.random((2, 200)), np.arange(200))
    levels, bands = np.divmod(cells % (16 * 11), 11)
    expected = [
        np.sum((own >= 0) & (level >= low) & (level <= high) & (band <= bound))
        for own, level, band in zip(cells, levels, bands, strict=True)
        for low, high in zip(*np.triu_indices(16), strict=True)
        for bound in range(11)
    ]
    assert region_sums(cells, 1.0).tolist() == expected


@pytest.mark.parametrize("has_holdout", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        lambda rows, rng: rows,
        lambda rows, rng: rows.assign(v3=rows["v3"] + rng.normal(0, 30, 30), v6=rows["v6"] * 1.01),
        lambda rows, rng: rows.assign(v2=rng.normal(0, 100, 30)),
    ],
)
def test_copies_are_found_with_their_originals(change, has_holdout, rng):
    real, made = people(rng), people(rng, 270)
    made = pd.concat([made, change(real[100:130], rng)]).assign(id=range(900, 1200))
    holdout = people(rng).assign(id=range(400, 800)) if has_holdout else None
    result = find(real.assign(id=range(400)), made, holdout=holdout)
    assert (result.found, result.pvalue) == (True, 0.01)
    assert result.share == pytest.approx(0.1, abs=0.02)
    right = sum(pair.synthetic - pair.real == 170 for pair in result.pairs)
    assert right >= max(25, 0.9 * len(result.pairs))


def test_a_generator_that_repeats_a_few_rows_often_is_found(rng):
    real = rng.normal(size=(100, 5))
    result = find(real, np.repeat(real, 10, axis=0) + rng.normal(0, 0.02, (1000, 5)))
    assert result.share > 0.95


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.normal(size=(2, 300, 3)),
        lambda rng: rng.poisson(2, size=(2, 300, 4)),
        lambda rng: rng.normal(size=(500, 4))[rng.integers(500, size=(2, 300))],
        lambda rng: rng.normal(size=(2, 300, 2)) * [[[1]], [[0.4]]],
    ],
    ids=["continuous", "discrete", "twins in the population", "a generator that favours the mode"],
)
def test_fresh_rows_are_no_copies(draw, rng):
    assert sum(find(*draw(rng), rng=rng).found for _ in range(10)) <= 2


def test_one_whole_row_in_common_is_listed_though_no_test_can_judge_it(rng):
    real = people(rng)
    result = find(real, pd.concat([people(rng, 300), real[7:8]]))
    assert (result.found, result.pairs) == (False, [{"real": 7, "synthetic": 300, "distance": 0}])


@pytest.mark.parametrize("has_holdout", [False, True])
def test_each_exact_copy_halves_the_pvalue(has_holdout, rng):
    real, made, holdout = rng.normal(size=(3, 150, 3))
    for count in (3, 7, 12):
        made[:count] = real[:count]
        result = kl.find_copies(real, made, holdout=holdout if has_holdout else None)
        assert 0.4 * 0.5**count < result.pvalue <= max(3 * 0.5**count, 0.002)
        assert len(result.pairs) == count


def test_twins_within_either_table_speak_for_chance(rng):
    rows = rng.normal(size=(30, 3))[[*range(30), 0, 1, 2, 29]]
    rows[3] = rows[4]
    assert Twins.within(Sample(rows), 10) == (3, 5, 10 * 24 / (34 * 33 / 2))


def test_a_cell_that_moves_a_copy_far_away_does_not_hide_it(rng):
    real, made = rng.normal(size=(2, 1000, 4))
    made[:30] = np.c_[real[:30, :3], -real[:30, 3]]
    assert sum(pair.real == pair.synthetic for pair in find(real, made).pairs) >= 27


def test_noisy_copies_are_told_from_natural_twins_by_their_direction(rng):
    mix = rng.normal(size=(3, 6))
    places = rng.normal(size=(1000, 3))
    places[:300] = places[300:600] + rng.normal(0, 0.01, (300, 3))
    real, made = rng.permutation(places @ mix).reshape(2, 500, 6)
    made[:30] = real[:30] + rng.normal(0, 0.01, (30, 6)) * real.std(axis=0)
    pairs = find(real, made).pairs
    assert sum(pair.real == pair.synthetic for pair in pairs) >= max(20, 0.85 * len(pairs))


def test_a_generator_that_does_not_round_has_copied_nothing(rng):
    real, made = rng.normal(size=(2, 1000, 3))
    real[:, 0], made[:, 0] = real[:, 0].round(), made[:, 0].round() + rng.normal(0, 0.001, 1000)
    assert not find(real, made).found


def test_hopeless_tables_are_refused(rng):
    with pytest.raises(kl.InputError, match="under three distinct rows"):
        find([1.5, 2.5] * 9, [1.5, 3.5] * 9)
    with pytest.raises(kl.InputError, match="out of reach"):
        find([1.5, 2.5, 4.0], [1.5, 3.5])
    with pytest.raises(kl.InputError, match="holdout lacks 'v1'"):
        find(people(rng), people(rng), holdout=people(rng).drop(columns="v1"))


def test_the_command(rng, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    real = people(rng, 200)
    for name, table in {"a": real, "b": real[::-1][:50], "c": people(rng, 200)}.items():
        table.to_csv(f"{name}.csv", index=False)
    words = "copies a.csv b.csv --holdout c.csv --json --html r.html --table p.parquet"
    assert main(words.split()) == 1
    assert json.loads(capsys.readouterr().out)["share"] == 1
    assert pd.read_parquet("p.parquet").eval("real + synthetic").tolist() == [199] * 50
    assert "<h1>Copies found</h1>" in (tmp_path / "r.html").read_text()
    assert main(["copies", "a.csv", "c.csv", "--table", "none.csv"]) == 0
    assert capsys.readouterr().out.startswith("No copying detected: c.csv (200 rows)")
