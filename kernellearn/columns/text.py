"""Free text as a few columns: its length, its principal components, and what it says of y."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from kernellearn.arrays import Floats
from kernellearn.columns.column import Column

_FITTED_TEXTS, _MOST_SUBSTRINGS = 2000, 3000
_SCORED_TEXTS, _MOST_WORDS, _FOLDS = 40_000, 30_000, 5
_PENALTIES = (0.03, 0.3, 3.0)
_WORD = r"\w+|\S"
_SUBSTRINGS = {"analyzer": "char_wb", "ngram_range": (3, 3)}


@dataclass(frozen=True, eq=False)
class TextFeatures:
    """Latent semantic analysis of the three-letter substrings of words.

    Substrings work in any language and survive typing errors, and a long word, which tends to
    carry more meaning than a short one, has more of them.

    Attributes:
        axes: The weight of each of the `substrings` in each component.
        effects: The weight of each of the `substrings` and `words` in each score.
    """

    substrings: tuple[str, ...]
    axes: Floats
    words: tuple[str, ...] = ()
    effects: Floats | None = None

    @property
    def width(self) -> int:
        """The number of features."""
        return 1 + sum(len(each.T) for each in (self.axes, self.effects) if each is not None)

    @classmethod
    def of(cls, column: Column, count: int) -> "TextFeatures":
        """The leading `count` components of some texts, which are chosen by their hashes.

        So neither a row's place nor the sample that it is in has a say, and a test stays exact.
        """
        from sklearn.feature_extraction.text import CountVectorizer
        from sklearn.utils.extmath import randomized_svd

        texts = _shuffled(column)[:_FITTED_TEXTS]
        if len(texts) < 2:
            return cls((), np.empty((0, 0)))
        counter = CountVectorizer(**_SUBSTRINGS, max_features=_MOST_SUBSTRINGS).fit(texts)
        substrings = tuple(counter.get_feature_names_out())
        profiles = _profiles(texts, substrings).toarray()
        _, spreads, axes = randomized_svd(profiles - profiles.mean(axis=0), count, random_state=0)
        return cls(substrings, axes[spreads > 1e-6].T)

    def scored(self, column: Column, y: Floats, weights: Floats) -> tuple["TextFeatures", Floats]:
        """These features with a ridge regression's scores for `y`, and each row's scores.

        Components follow how texts vary most, and miss a signal that is spread over many words. A
        row's scores come from fits that have not seen its text, so that a model trusts them no more
        than it may on later rows. Scores that explain nothing are left out.
        """
        from sklearn.feature_extraction.text import CountVectorizer
        from sklearn.linear_model import Ridge

        texts = _shuffled(column)
        if len(texts) < 4 * _FOLDS or not self.substrings:
            return self, y[:, :0]
        places = pd.Index(texts).get_indexer(column.values)
        shares, *sums = (np.bincount(places + 1, weights * v)[1:] for v in (1, *y.T))
        means = np.column_stack(sums) / shares[:, None]
        shares, means = shares / shares.mean(), means - np.average(means, 0, shares)
        counter = CountVectorizer(token_pattern=_WORD, max_features=_MOST_WORDS)
        features = replace(self, words=(*counter.fit(texts[:_SCORED_TEXTS]).vocabulary_,))
        terms, folds = features._terms(texts), np.arange(len(texts)) % _FOLDS

        def fit(fold: int, penalty: float) -> tuple[float, Floats, Floats]:
            rows, held = np.flatnonzero(folds[:_SCORED_TEXTS] != fold), folds == fold
            ridge = Ridge(penalty, tol=1e-3).fit(terms[rows], means[rows], shares[rows])
            effects = ridge.coef_.reshape(y.shape[1], -1).T
            scores = terms[held] @ effects + ridge.intercept_
            return (shares[held] @ (scores - means[held]) ** 2).sum(), effects, scores

        penalty = min(_PENALTIES, key=lambda penalty: fit(0, penalty)[0])
        errors, effects, held_out = zip(*(fit(at, penalty) for at in range(_FOLDS)), strict=True)
        if sum(errors) >= 0.99 * (shares @ means**2).sum():
            return self, y[:, :0]
        features = replace(features, effects=np.mean(effects, axis=0))
        # Later rows' scores have no intercept, so these are moved to the same mean.
        scores = np.full((len(texts) + 1, y.shape[1]), np.nan)
        scores[np.argsort(folds, kind="stable")] = np.vstack(held_out)
        scores += (terms @ features.effects - scores[:-1]).mean(axis=0)
        return features, scores[places]

    def _terms(self, texts: Any) -> Any:
        from scipy.sparse import hstack
        from sklearn.feature_extraction.text import CountVectorizer
        from sklearn.preprocessing import normalize

        words = CountVectorizer(token_pattern=_WORD, vocabulary=self.words).transform(texts)
        return hstack([_profiles(texts, self.substrings), normalize(words.sqrt())], format="csr")

    def __call__(self, column: Column) -> Column:
        codes, texts = pd.factorize(column.values)
        features, end = np.full((len(texts) + 1, self.width), np.nan), 1 + self.axes.shape[1]
        features[:-1, 0] = np.log([len(text) + 1 for text in texts])
        if len(texts) and self.substrings:
            features[:-1, 1:end] = (_profiles(texts, self.substrings) @ self.axes).round(9)
        if len(texts) and self.effects is not None:
            features[:-1, end:] = self._terms(texts) @ self.effects
        # A missing value has the code -1, which picks the last row.
        return Column("embedding", features[codes])


def _shuffled(column: Column) -> Any:
    """The distinct texts, in the order of their hashes."""
    texts = np.unique(column.values[~column.missing])
    return texts[np.argsort(pd.util.hash_array(texts), kind="stable")]


def _profiles(texts: Any, substrings: tuple[str, ...]) -> Any:
    """Each text's counts of the `substrings`, damped and scaled to length 1, as a sparse matrix."""
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.preprocessing import normalize

    # Words repeat, so it is far quicker to count those, and to cut each of them up only once.
    words = CountVectorizer(token_pattern=r"\S+")
    counts = words.fit_transform(texts)
    cut = CountVectorizer(**_SUBSTRINGS, vocabulary=substrings)
    return normalize((counts @ cut.transform(words.get_feature_names_out())).sqrt())
