import pickle

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import kernellearn as kl
from kernellearn.samples import as_sample, pool

GAUSSIAN = kl.Gaussian()
GOOD = np.arange(6.0).reshape(3, 2)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (np.empty((0, 2)), "y has no rows"),
        ([], "y has no rows"),
        (np.empty((3, 0)), "y has no columns"),
        (np.ones((3, 3)), "y has 3 columns but x has 2"),
        ([[0, 1], [2, np.nan]], "y has NaN at row 1, column 1"),
        ([[0, 1], [-np.inf, 1]], "y has -inf at row 1, column 0"),
        ([[0, 1], [None, 1]], "y has None at row 1, column 0"),
        ([[0, 1e200]], "at most 1e\\+100"),
        (pd.DataFrame({"a": [1, 2], "b": [1, None]}), "row 1, column 'b'"),
        (pd.DataFrame({"a": [1, 2], "b": pd.array([1, None], "Int64")}), "row 1, column 'b'"),
        (pl.DataFrame({"a": [1, 2], "b": [1, None]}), "row 1, column 'b'"),
        (pd.DataFrame({"a": [1, 2], "b": ["u", "v"]}), "column 'b' holds"),
        ([[0, 1], [2]], "differ in length"),
        (np.ones((2, 2, 2)), "flatten"),
        (np.ones((2, 2), complex), "real numbers"),
        (np.ma.masked_equal(GOOD, 1), "masked"),
        (sparse.eye(2), "toarray"),
        ("data.csv", "data.csv"),
        ("word", "put it in a list"),
        (3.0, "put it in a list"),
        (nx.path_graph(3), "one Graph"),
    ],
)
def test_bad_samples_are_refused_by_name(y, message):
    with pytest.raises(kl.InputError, match=message):
        kl.mmd(GOOD, y, GAUSSIAN)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frames_are_matched_by_column_name(frame, rng):
    x, y = rng.normal(size=(2, 10, 2))
    left, right = frame({"a": x[:, 0], "b": x[:, 1]}), frame({"b": y[:, 1], "a": y[:, 0]})
    result = kl.mmd(left, right, GAUSSIAN)
    assert result.mmd2 == kl.mmd(x, y, GAUSSIAN).mmd2
    assert result.witness(right) == pytest.approx(result.witness(y))
    assert kl.mmd(left, right, GAUSSIAN.on("b")).mmd2 == kl.mmd(x[:, 1], y[:, 1], GAUSSIAN).mmd2
    with pytest.raises(kl.InputError, match=r"only one has \['b', 'c'\]"):
        kl.mmd(left, frame({"a": y[:, 0], "c": y[:, 1]}), GAUSSIAN)


def test_values_whose_squares_vanish_are_refused_in_samples_but_not_in_queries(rng):
    x, y = rng.normal(size=(2, 20, 2))
    with pytest.raises(kl.InputError, match="scale them up"):
        kl.mmd(1e-170 * x, 1e-170 * y, GAUSSIAN)
    for factors in ([1, 1e-170], [1e80, 1e-80]):
        with pytest.raises(kl.InputError, match="Column 1 varies by only"):
            kl.two_sample_test(x * factors, y * factors)
    witness = kl.mmd(x, y, kl.Gaussian([1e300, 1])).witness
    assert witness([[0, 1e-120]]) == kl.mmd(x, y, GAUSSIAN.on(1)).witness([[5, 0]])


def test_views_pick_numbers_and_labels_from_one_frame():
    frame = pd.DataFrame({"size": [0, 1], "colour": ["red", "blue"]})
    gram = (GAUSSIAN.on("size") + kl.Delta().on("colour"))(frame)
    assert gram == pytest.approx(np.array([[2, np.exp(-0.5)], [np.exp(-0.5), 2]]))


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.float32, bool])
def test_small_types_do_not_overflow(dtype, rng):
    x, y = rng.integers(0, 127, size=(2, 20, 3)).astype(dtype)
    for kernel in (kl.Gaussian(50), kl.Linear()):
        assert kl.mmd(x, y, kernel).mmd2 == kl.mmd(x.astype(float), y.astype(float), kernel).mmd2


def test_a_pooled_sample_is_indexed_like_one_array(rng):
    x, y = rng.normal(size=(4, 2)), rng.integers(5, size=(3, 2))
    points, m = pool(x, y)
    whole = np.vstack([x, y])
    assert m == 4
    for rows in (slice(2, 6), np.array([6, 0, 4]), np.arange(7) % 2 == 0):
        assert np.array_equal(points[rows].numbers, whole[rows])


def test_features_are_computed_once_across_slices():
    seen = []

    def describe(point):
        seen.append(point)
        return len(point)

    sample = as_sample(["one", "three", "eleven"])
    assert sample[:2].features(describe) == [3, 5]
    assert sample[1:].features(describe) == [5, 6]
    assert len(seen) == 3
    assert list(pickle.loads(pickle.dumps(sample)).values) == seen


def batch(columns):
    return pa.RecordBatch.from_pydict(columns)


def dask_frame(columns):
    return pytest.importorskip("dask.dataframe").from_pandas(pd.DataFrame(columns), npartitions=2)


@pytest.mark.parametrize("frame", [batch, pl.LazyFrame, dask_frame])
def test_batches_and_lazy_frames_are_matched_by_name(frame, rng):
    x, y = rng.normal(size=(2, 10, 2)) * [1, 5]
    left, right = frame({"a": x[:, 0], "b": x[:, 1]}), frame({"b": y[:, 1], "a": y[:, 0]})
    assert kl.mmd(left, right, GAUSSIAN).mmd2 == kl.mmd(x, y, GAUSSIAN).mmd2


@pytest.mark.parametrize("convert", [pl.DataFrame.clone, pl.DataFrame.to_arrow])
def test_array_and_struct_columns_leave_the_names_in_place(convert, rng):
    rows = rng.normal(size=(6, 6))
    places = [{"lat": lat, "more": {"lon": lon}} for lat, lon in rows[:, 3:5]]
    frame = convert(pl.DataFrame({"v": rows[:, :3], "place": places, "w": rows[:, 5]}))
    picks = {"w": [5], "v": [0, 1, 2], "v[1]": [1], "place": [3, 4], "place.more.lon": [4]}
    for name, positions in picks.items():
        assert np.array_equal(GAUSSIAN.on([name])(frame), GAUSSIAN(rows[:, positions]))
    assert np.array_equal(GAUSSIAN(frame), GAUSSIAN(rows))


ENCODED = pa.array([1.5, None, 2.5]).dictionary_encode()


@pytest.mark.parametrize(
    "x",
    [
        ENCODED,
        pa.chunked_array([ENCODED]),
        pa.table({"a": ENCODED}),
        batch({"a": ENCODED}),
        pa.table({"a": pa.array([1, None, 2]).dictionary_encode()}),
        pa.table({"a": pa.array(["u", None, "v"]).dictionary_encode()}),
        pa.table({"a": pa.DictionaryArray.from_arrays([0, 1, 0], [1.5, None])}),
        pa.table({"a": ENCODED}).to_pandas(types_mapper=pd.ArrowDtype),
        pd.Series(ENCODED, dtype=pd.ArrowDtype(ENCODED.type)),
        pd.DataFrame({"a": pd.Categorical([1, None, 2])}),
        pd.DataFrame({"a": pd.to_datetime(["2020-01-01", None])}),
        pl.DataFrame({"a": [{"b": 1}, None]}),
        pl.DataFrame({"a": pl.Series([[1, 2], None], dtype=pl.Array(pl.Int64, 2))}),
        pl.DataFrame({"a": pl.Series([[1, 2], [None, 3]], dtype=pl.Array(pl.Int64, 2))}),
    ],
    ids=lambda x: type(x).__name__,
)
def test_nulls_never_become_values(x):
    with pytest.raises(kl.InputError, match="at row 1"):
        kl.Delta()(x)


@pytest.mark.parametrize(
    "column",
    [
        pa.array(["u", "v", "u"], pa.string_view()),
        pa.array([1, 2, 1], pa.time64("ns")),
        pa.array([10**6, -(10**6), 10**6], pa.date32()),
        pa.array([2**62, 1, 2**62], pa.duration("s")),
        pa.array([[1], [1, 2], [1]]),
        pl.Series([2**100, 2**100 + 1, 2**100], dtype=pl.Int128),
        pl.Series([1000, 2000, 1000]).cast(pl.Time),
    ],
    ids=lambda column: str(getattr(column, "type", None) or column.dtype),
)
def test_unusual_columns_keep_their_values_apart(column):
    frame = (pl.DataFrame if isinstance(column, pl.Series) else pa.table)({"a": column})
    assert kl.Delta()(frame).tolist() == [[1, 0, 1], [0, 1, 0], [1, 0, 1]]


@pytest.mark.parametrize("start", [2**60, -(2**60), 2**63, 2**100])
def test_long_integers_stay_distinct(start):
    ids = [start, start + 1, start + 2]
    frame = pd.DataFrame({"id": ids, "w": [0.5, 1, 2]})
    graph = nx.relabel_nodes(nx.path_graph(4), dict(enumerate([*ids, 3])))
    small = kl.graphs.Diffusion(nx.path_graph(4))
    for kernel, plain in (kl.Delta(), kl.Delta()), (kl.graphs.Diffusion(graph), small):
        expected = plain([0, 1, 2])
        for points in ids, np.array(ids), pd.Series(ids):
            assert np.array_equal(kernel(points), expected)
        for points in frame, frame.assign(text="u"), [[node, 0.5] for node in ids]:
            assert np.array_equal(kernel.on(0)(points), expected)
        for other in [3, 3], [3.0, 3.0]:
            assert kl.mmd(ids, other, kernel).mmd2 == kl.mmd([0, 1, 2], other, plain).mmd2
    # They are still numbers to the other kernels.
    assert np.array_equal(GAUSSIAN(frame), GAUSSIAN(frame.astype(float)))


def test_an_integer_beyond_float64_is_refused():
    with pytest.raises(kl.InputError, match="at row 1"):
        GAUSSIAN([1, 10**400])


@pytest.mark.parametrize(
    "nodes",
    [
        [((0, 0), (0, 1)), ((0, 1), (1, 1)), ((1, 1), (2, 2))],
        [((0, 0), 1), ((0, 1), 1), ((1, 1), 2)],
        [(0,), (1,), (2,)],
        ["a", (0, 1), 2],
        [(0, 1), (0, 1, 2), ("a", 1)],
    ],
    ids=str,
)
def test_nodes_of_any_shape_are_points(nodes):
    kernel, plain = (kl.graphs.Diffusion(nx.path_graph(names)) for names in (nodes, range(3)))
    assert np.array_equal(kernel(nodes), plain([0, 1, 2]))
    assert np.array_equal(kernel(nodes[1:2], nodes), plain([1], [0, 1, 2]))
    assert kl.mmd(nodes[:2] * 2, nodes[1:2] * 2, kernel).mmd2 == pytest.approx(
        kl.mmd([0, 1] * 2, [1, 1], plain).mmd2
    )


def test_lists_of_numbers_that_differ_in_length_are_no_table():
    with pytest.raises(kl.InputError, match="y has 3 columns but x has 2"):
        kl.mmd([[0.5, 1]] * 2, [[0.5, 1, 2]] * 2, GAUSSIAN)
    for run in kl.two_sample_test, lambda x, y: kl.mmd(x, y, GAUSSIAN):
        with pytest.raises(kl.InputError, match="same columns"):
            run([[0, 1], [1, 1]] * 3, [[0, 1, 2], [1, 1, 1]] * 3)


def test_series_that_numpy_would_misread():
    dask = pytest.importorskip("dask.dataframe")
    assert np.array_equal(GAUSSIAN(dask.from_pandas(pd.Series([0, 2]), 2)), GAUSSIAN([0, 2]))
    assert GAUSSIAN(pl.Series([{"a": 1, "b": 2}]), pl.Series([{"b": 2, "a": 1}])) == 1
    assert np.array_equal(kl.Delta()(pl.Series([2**100, 2**100 + 1], dtype=pl.Int128)), np.eye(2))


def test_a_date_is_the_same_in_any_unit():
    dates = pd.to_datetime(["2020-01-01 00:00:00", "2020-01-01 00:00:01"])
    x, y = (pd.DataFrame({"at": dates.as_unit(unit)}) for unit in ("s", "ns"))
    assert np.array_equal(kl.Delta()(x, y), np.eye(2))


@pytest.mark.parametrize(
    "store",
    [np.float32, lambda x: np.float32(x).tolist(), lambda x: pd.DataFrame(x).astype({0: "f4"})],
    ids=["array", "converted", "one column"],
)
def test_tenths_in_float32_are_those_in_float64(store, rng):
    x, y = rng.integers(1, 10, size=(2, 100, 2)) / 10
    expected = kl.mmd(x, y, kl.Delta()).mmd2
    assert kl.mmd(store(x), y, kl.Delta()).mmd2 == pytest.approx(expected)
    assert kl.mmd(x, store(y), kl.Delta()).mmd2 == pytest.approx(expected)
    assert kl.two_sample_test(store(x), y, n_resamples=99, rng=0).pvalue > 0.05


def test_continuous_values_beside_float32_keep_their_digits(rng):
    x, y = rng.normal(size=(2, 2000, 2))
    points, m = pool(x.astype(np.float32), y)
    assert np.array_equal(points[m:].numbers, y)
