"""`Spectrum` against plain counting, and callers' own functions on text and tokens."""

import math
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kernellearn as kl

TEXTS = ["the cat sat", "the cat", "a dog sat down", "sat"]
WORDS = [text.split() for text in TEXTS]


def reference(x, y, order, normalize):
    def dot(a, b):
        ours, theirs = (
            Counter(tuple(s[at : at + order]) for at in range(len(s) - order + 1)) for s in (a, b)
        )
        return sum(times * theirs[substring] for substring, times in ours.items())

    def cosine(a, b):
        lengths = math.sqrt(dot(a, a) * dot(b, b))
        return dot(a, b) / lengths if lengths else float(list(a) == list(b))

    return np.array([[(cosine if normalize else dot)(a, b) for b in y] for a in x])


def samples_of(points):
    return st.tuples(*[st.lists(points, min_size=1, max_size=5)] * 2)


@settings(derandomize=True, deadline=None, max_examples=120)
@given(
    samples_of(st.text("ab\0é😀\ud800", max_size=8))
    | samples_of(
        st.lists(st.sampled_from(["to", "be", "a", 97]), max_size=4).filter(lambda s: len(s) != 1)
    )
    | samples_of(st.lists(st.sampled_from([0, 1, 2**60, 2**60 + 1]), min_size=2, max_size=4)),
    st.integers(1, 4),
    st.booleans(),
)
def test_spectrum_counts_shared_substrings(samples, order, normalize):
    expected = reference(*samples, order, normalize)
    assert kl.Spectrum(order, normalize)(*samples) == pytest.approx(expected, rel=1e-14)


def test_common_and_rare_substrings_are_both_counted(rng):
    letters = list("abcdefghijkl")
    texts = ["the " + "".join(rng.choice(letters, 12)) for _ in range(70)]
    gram = kl.Spectrum(normalize=False)(texts[:30], texts[30:])
    assert np.array_equal(gram, reference(texts[:30], texts[30:], 3, False))


def test_a_string_is_the_list_of_its_characters():
    kernel = kl.Spectrum(2)
    assert np.array_equal(kernel(TEXTS, [list(text) for text in TEXTS]), kernel(TEXTS))
    assert np.array_equal(kernel(TEXTS, [list(TEXTS[0])]), kernel(TEXTS, TEXTS[:1]))


def test_one_token_beside_longer_lists_is_not_taken_apart():
    kernel = kl.Spectrum(1)
    assert kernel(WORDS, [["sat"]]) == pytest.approx(reference(WORDS, [["sat"]], 1, True))
    assert kernel([["sat"]], [["a", "sat"]]) == pytest.approx(0.5**0.5)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("points", [TEXTS, WORDS], ids=["texts", "tokens"])
def test_a_column_of_a_frame(frame, points):
    table = frame({"n": [1, 2, 3, 4], "text": points})
    assert kl.Spectrum(2).on("text")(table) == pytest.approx(reference(points, points, 2, True))
    with pytest.raises(kl.InputError, match="Pick one with"):
        kl.Spectrum()(table)


def test_order_is_seen_where_the_letters_are_alike(rng):
    x, y = (
        ["".join(rng.choice(pair, 10)) for _ in range(20)] for pair in (["ab", "cd"], ["ad", "cb"])
    )
    gram = reference(x + y, x + y, 2, True)
    rows = np.arange(20), np.arange(20, 40)
    assert kl.mmd(x, y, kl.Spectrum(2)).mmd2 == pytest.approx(
        kl.mmd(*rows, kl.Precomputed(gram)).mmd2
    )
    family = kl.ConvexHull([kl.Spectrum(1), kl.Spectrum(2)])
    assert kl.two_sample_test(x, y, family, n_resamples=99, rng=0).pvalue == 0.01
    for points in x + y, [list(text) for text in x + y]:
        for classifier in kl.ParzenClassifier, kl.SoftMarginSVM:
            fitted = classifier(kl.Spectrum(2)).fit(points, [0] * 20 + [1] * 20)
            assert fitted.predict(points[19:21]).tolist() == [0, 1]


def test_spectrum_is_not_characteristic():
    kernel = kl.Spectrum(2) + kl.Spectrum(4)
    assert kl.theory.is_characteristic(kernel).verdict is False
    first, second = kl.theory.counterexample(kernel).points
    assert first != second
    assert kernel([first], [second]) == pytest.approx(2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kl.Spectrum(0), "order must be"),
        (lambda: kl.Spectrum(normalize="yes"), "True or False"),
        (lambda: kl.Spectrum()([1, 2, 3]), "takes strings"),
        (lambda: kl.Spectrum()("one text"), "put it in a list"),
        (lambda: kl.Spectrum()(["text", None]), "None at row 1"),
        (lambda: kl.Spectrum()([[{}], []]), "A token"),
        (lambda: kl.Gaussian()(WORDS), "use Spectrum"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(kl.InputError, match=message):
        call()


def shared(x, y):
    return [[float(len(set(a) & set(b))) for b in y] for a in x]


def unshared(a, b):
    return len(set(a) ^ set(b))


@pytest.mark.parametrize("points", [TEXTS, WORDS], ids=["texts", "tokens"])
def test_functions_get_a_column_of_objects_as_they_get_a_list(points):
    table = pd.DataFrame({"n": [1, 2, 3, 4], "text": points})
    lengths = np.array([len(point) for point in points])
    expected = {
        kl.Custom(shared): shared(points, points),
        kl.ExpDistance(distance=unshared): np.exp(
            [[-unshared(a, b) for b in points] for a in points]
        ),
        kl.Weighted(kl.Delta(), len): np.diag(lengths**2),
    }
    for kernel, gram in expected.items():
        assert kernel(points) == pytest.approx(np.array(gram))
        assert kernel.on("text")(table) == pytest.approx(np.array(gram))
        assert kl.mmd(table[:2], table[2:], kernel.on("text")).mmd2 == pytest.approx(
            kl.mmd(points[:2], points[2:], kernel).mmd2
        )
