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
        (pd.DataFrame({"a": [1, 2], "b": ["u", "v"]}), "column 'b' holds 'u'"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "repeated column names"),
        ([[0, 1], [2]], "differ in length"),
        (np.ones((2, 2, 2)), "flatten"),
        (np.ones((2, 2), complex), "real numbers"),
        (np.ma.masked_equal(GOOD, 1), "masked"),
        (sparse.eye(2), "toarray"),
        ("data.csv", "put it in a list"),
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
