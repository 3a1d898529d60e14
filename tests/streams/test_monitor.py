"""The monitor, as its users see it."""

import copy
import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import kernellearn as kl
from benchmarks.order_cases import day_of_orders, days_of_orders

DAYS = 56


def day(number):
    return day_of_orders(DAYS + number, 0, rows=100, notes=False)


@pytest.fixture(scope="module")
def trained():
    """After three ordinary days."""
    reference = days_of_orders(range(DAYS), 0, rows=100, notes=False)
    monitor = kl.Monitor(reference, batches="placed")
    assert not any(monitor.check(day(number)).alarm for number in range(3))
    return monitor


@pytest.fixture
def monitor(trained):
    # A check replaces the monitor's state and changes none of it, so a shallow copy is enough.
    return copy.copy(trained)


def until_alarm(monitor, batches):
    return next(result for result in map(monitor.check, batches) if result.alarm)


def numbers(seed, batches, rows=50, width=3):
    return np.random.default_rng(seed).normal(size=(batches, rows, width))


def plain_monitor(reference, **options):
    return kl.Monitor(np.vstack(reference), batches=reference.shape[1], **options)


def some(column, share, value):
    return column.mask(np.arange(len(column)) % round(1 / share) == 0, value)


FAULTS = {
    "lost": (lambda b: b.drop(columns="weight"), "weight", "lost", "no such column", 1),
    "lost ID": (lambda b: b.drop(columns="order_id"), "order_id", "lost", "no such column", 1),
    "emptied": (lambda b: b.assign(age=np.nan), "age", "emptied", "every value is missing", 1),
    "retyped": (lambda b: b.assign(price="free"), "price", "retyped", "'free'", 1),
    "stuck": (lambda b: b.assign(price=19.5), "price", "stuck", "stuck at 19.5", 2),
    "cents": (lambda b: b.assign(price=b.price * 100), "price", "level", "typical value", 1),
    "constant": (lambda b: b.assign(currency="USD"), "currency", "new category", "'USD'", 1),
    "new": (
        lambda b: b.assign(channel=some(b.channel, 0.1, "kiosk")),
        "channel",
        "new category",
        "'kiosk'",
        2,
    ),
    "blanks": (
        lambda b: b.assign(price=some(b.price, 0.1, np.nan)),
        "price",
        "missing",
        "0% → 1",
        2,
    ),
    "default": (
        lambda b: b.assign(price=some(b.price, 0.3, 9.99)),
        "price",
        "stuck",
        "9.99 in 3",
        3,
    ),
    "late": (
        lambda b: b.assign(shipped=b.shipped + pd.Timedelta("1D")),
        "shipped",
        "level",
        "days",
        3,
    ),
    "unpaired": (
        lambda b: b.assign(weight=b.weight.to_numpy()[::-1]),
        "weight",
        "relation",
        "'items'",
        3,
    ),
}


@pytest.mark.parametrize(("fault", "name", "kind", "words", "most"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_reported_as_what_it_is(monitor, fault, name, kind, words, most):
    result = until_alarm(monitor, (fault(day(3 + at)) for at in range(most)))
    first = result.columns[0]
    assert (first["name"], first.kind, result.start) == (name, kind, 3)
    assert words in first.description
    assert first.pvalue <= 0.05
    assert result.start_time == "2024-02-29"
    assert any({"weight", "items"} <= {*s.columns} for s in result.subsets) == (kind == "relation")
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["columns"][0] == first


def test_ordinary_days_of_any_size_are_quiet(monitor):
    sizes = [100, 1, 400, 3, 100, 12, 2000, 100, 100, 30, 100]
    for at, rows in enumerate(sizes):
        batch = day_of_orders(DAYS + 3 + at, 0, rows=rows, notes=False)
        assert not monitor.check(batch).alarm
    assert "those of the reference had" in monitor.history[4].notes[0]
    assert any("weekday" in note for note in monitor.notes_)


def test_one_row_of_a_new_category_is_a_note_and_routine_ones_are_nothing(monitor):
    batch = day(3)
    batch.loc[0, ["channel", "product"]] = "kiosk", "never seen"
    result = monitor.check(batch)
    assert not result.alarm
    assert result.notes == ["Column 'channel' has a new category: 'kiosk'."]


@pytest.mark.parametrize("empty", [[], {}, np.empty((0, 13)), pd.DataFrame({"price": []})])
def test_an_empty_batch_is_an_alarm(monitor, empty):
    result = monitor.check(empty)
    assert (result.alarm, result.start, result.rows) == (True, 3, 0)
    assert "empty" in str(result)
    assert "empty" in str(monitor.check(day(3)))


@pytest.mark.parametrize(("factor", "kind"), [(1000, "level"), (0.001, "level"), (0, "stuck")])
def test_small_batches_in_other_units_are_an_alarm_at_once(factor, kind):
    monitor = plain_monitor(np.exp(numbers(0, 26, rows=12)), horizon=20)
    (column,) = monitor.check(np.exp(numbers(1, 1, rows=12)[0]) * [1, factor, 1]).columns
    assert (column.name, column.kind) == ("1", kind)


def test_a_lost_column_without_a_name_is_an_alarm_too():
    monitor, batch = plain_monitor(numbers(0, 45)), numbers(1, 1)[0]
    (numbered,) = copy.copy(monitor).check(pd.DataFrame(batch).drop(columns=1)).columns
    assert (numbered.name, numbered.kind) == ("1", "lost")
    result = monitor.check(batch[:, 1:])
    assert (result.columns[0].kind, "cannot be told" in result.notes[0]) == ("lost", True)


def test_an_alarm_stays_until_a_reset_which_keeps_the_history(monitor):
    monitor.check(day(3).assign(price=1e6))
    later = monitor.check(day(4).drop(columns="age"))
    assert (later.alarm, later.start) == (True, 3)
    assert [column.name for column in later.columns] == ["price", "age"]
    assert monitor.check(day(5)).alarm
    assert len(monitor.plot(window=False).axes) == 2
    monitor.reset()
    assert not monitor.check(day(6)).alarm
    assert [check.alarm for check in monitor.history] == [0, 0, 0, 1, 1, 1, 0]


def test_a_batch_counts_once_in_any_container_and_order(monitor, tmp_path):
    first = monitor.check(batch := day(3))
    batch.sample(frac=1, random_state=0).to_csv(tmp_path / "again.csv", index=False)
    for again in (batch.copy(), batch[batch.columns[::-1]], tmp_path / "again.csv"):
        result = monitor.check(again)
        assert (result.number, result.evidence) == (first.number, first.evidence)
        assert "checked before" in result.notes[-1]
    assert monitor.check(batch.assign(order_id=batch.order_id + 1)).number == 4


def test_a_table_of_several_days_is_checked_day_by_day(monitor, trained):
    result = monitor.check(pd.concat([day(4), day(3), day(2)]))
    singly = copy.copy(trained)
    assert [singly.check(day(at)).evidence for at in (3, 4)] == [
        c.evidence for c in monitor.history[3:]
    ]
    assert "3 batches" in result.notes[-1]


def test_an_unreadable_batch_leaves_the_monitor_as_it_was(monitor):
    with pytest.raises(kl.InputError, match="no column in common"):
        monitor.check({"a": [1, 2], "b": [3, 4]})
    assert len(monitor.history) == 3


def test_checks_at_once_lose_no_batch():
    monitor = plain_monitor(numbers(0, 45))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(monitor.check, numbers(1, 24)))
    assert sorted(result.number for result in results) == list(range(24))
    assert len(monitor.history) == 24


def test_a_stored_monitor_goes_on_as_if_it_had_never_stopped(monitor, tmp_path):
    kl.save(monitor, tmp_path / "state.kl")
    twins = [monitor, kl.load(tmp_path / "state.kl"), pickle.loads(pickle.dumps(monitor))]
    for batch in (day(2), day(3), day(4).assign(price=1.0)):
        first, *others = (twin.check(batch).to_dict() for twin in twins)
        assert others == [first, first]
    kl.save(monitor, tmp_path / "state.kl")
    assert kl.load(tmp_path / "state.kl").history == monitor.history


def test_the_state_does_not_grow_with_the_rows(tmp_path):
    def size(monitor):
        kl.save(monitor, tmp_path / "state.kl")
        return (tmp_path / "state.kl").stat().st_size

    monitor = plain_monitor(numbers(0, 100))
    before = size(monitor)
    for batch in numbers(1, 20, rows=2000):
        monitor.check(batch)
    assert size(monitor) < before + 20 * 100
    assert size(plain_monitor(numbers(0, 100, rows=1000))) < 1.2 * before


def test_without_batches_the_first_check_sets_their_length(tmp_path):
    reference, later = numbers(0, 45), numbers(1, 3)
    kl.save(kl.Monitor(np.vstack(reference)), tmp_path / "state.kl")
    lazy, told = kl.load(tmp_path / "state.kl"), plain_monitor(reference)
    with pytest.raises(kl.InputError, match="needs 45 batches, or 6,750 rows"):
        lazy.check(np.vstack(later))
    assert [*map(lazy.check, later)] == [*map(told.check, later)]


@pytest.mark.parametrize(
    ("alpha", "horizon", "needed"), [(0.05, 100, 45), (1e-4, 30, 30), (0.05, 10, 10)]
)
def test_a_short_reference_is_refused_with_the_length_needed(alpha, horizon, needed):
    with pytest.raises(kl.InputError, match=f"needs {needed} batches"):
        plain_monitor(numbers(0, needed - 1), alpha=alpha, horizon=horizon)
    monitor = plain_monitor(numbers(0, needed), alpha=alpha, horizon=horizon)
    assert not monitor.check(numbers(1, 1)[0]).alarm


def test_evidence_adds_up_until_a_small_shift_shows():
    monitor, later = plain_monitor(numbers(0, 100)), numbers(1, 40)
    later[10:, :, 2] += 0.3
    result = until_alarm(monitor, later)
    assert 12 <= result.number <= 22
    assert abs(result.start - 10) <= 2
    assert [column.name for column in result.columns] == ["2"]


def test_a_jump_in_a_column_that_wanders_is_found_and_told_from_where_it_stood():
    reference = numbers(0, 100, 200, 1) + np.linspace(-8, 8, 100)[:, None, None]
    result = until_alarm(plain_monitor(reference), numbers(1, 3, 200, 1))
    before, after = map(float, result.columns[0].description.split()[2::2])
    assert (before, after) == pytest.approx((8, 0), abs=0.5)


@pytest.mark.parametrize("length", [7, 365])
def test_what_is_usual_at_one_time_is_an_alarm_at_another(length):
    count = max(length, 56)
    dates = pd.date_range("2023-01-02", periods=count + 10)
    levels = 3.0 * (dates.day_of_week >= 5) if length == 7 else 2 * np.cos(dates.day_of_year / 58.1)
    values = numbers(0, len(dates), 20, 1)[..., 0] + np.asarray(levels)[:, None]
    table = pd.DataFrame({"date": dates.repeat(20), "load": values.ravel()})
    monitor = kl.Monitor(table[: 20 * count], batches="date")
    days = [rows for _, rows in table[20 * count :].groupby("date")]
    assert not any(monitor.check(rows).alarm for rows in days[:7])
    untimely = (rows.assign(load=rows.load + (3 if length == 7 else -3)) for rows in days[7:9])
    assert until_alarm(monitor, untimely).start == 7


def test_texts_and_embeddings_are_watched():
    rng, words = np.random.default_rng(0), np.array([f"{a}{b}o" for a in "klmnp" for b in "aeiuy"])

    def table(rows, vocabulary=words, shift=0.0):
        texts = [" ".join(own) for own in rng.choice(vocabulary, (rows, 4))]
        return {"text": texts, "vector": list(rng.normal(shift, size=(rows, 40)))}

    monitor = kl.Monitor(table(1800), batches=40)
    assert not any(monitor.check(table(40)).alarm for _ in range(6))
    for name, change in {"text": {"vocabulary": words[:5]}, "vector": {"shift": 0.5}}.items():
        result = until_alarm(copy.copy(monitor), (table(40, **change) for _ in range(6)))
        assert result.columns[0].name == name


def test_counters_and_labels_of_batches_are_no_news():
    rows = np.arange(60 * 20)
    table = pd.DataFrame(
        {"x": numbers(0, 60, 20, 1).ravel(), "offset": 7.5 * rows, "month": rows // 480}
    )
    table["code"] = [f"ORD-{row:05}" for row in rows]
    table["ticket"] = [f"T-{row // 20:03}{row % 20:04}" for row in rows]
    table["file"] = [f"part {row // 20}" for row in rows]
    monitor = kl.Monitor(table[:900], batches="file")
    assert not monitor.check(table[900:]).alarm
    assert len(monitor.history) == 15
    assert "count up: 'offset', 'ticket'" in " ".join(monitor.notes_)


def test_the_state_has_no_labels_but_those_that_it_watches():
    rows = np.arange(900)
    people = [f"person {at}" for at in np.random.default_rng(0).integers(300, size=900)]
    table = {"x": numbers(0, 45, 20, 1).ravel(), "name": people, "user_id": people}
    table["region"] = np.where(rows % 3, "NA", "EU")
    monitor = kl.Monitor(table, batches=20, ignore="name")
    assert b"person" not in pickle.dumps(monitor)
    assert not monitor.check({name: values[:20] for name, values in table.items()}).alarm


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"batches": "dya"}, "not a column"),
        ({"batches": 0}, "at least 1"),
        ({"alpha": 1}, "between 0 and 1"),
        ({"time": "x"}, "column of dates"),
        ({"ignore": ["x", "day"]}, "No column is left"),
        ({"batches": "day"}, "missing its value"),
    ],
)
def test_bad_arguments_are_refused(options, words):
    with pytest.raises(kl.InputError, match=words):
        kl.Monitor({"x": [1.0, 2.0, 3.0], "day": ["a", None, "b"]}, **options)


def test_extreme_and_degenerate_columns_give_finite_evidence():
    def table(seed, batches):
        x = np.vstack(numbers(seed, batches, 10, 4))
        sparse = np.where(x[:, 2] > 2, x[:, 3], np.nan)
        wild = np.where(x[:, 3] > 2, np.inf, x[:, 1] * 1e300)
        return np.c_[
            x[:, 0] * 1e-200, wild, sparse, 0 * sparse + 1, x[:, 0], np.full(len(x), np.nan)
        ]

    monitor = kl.Monitor(table(0, 50), batches=10)
    evidence = [monitor.check(table(seed, 1)).evidence for seed in range(1, 9)]
    assert 0 < max(evidence) < 1
