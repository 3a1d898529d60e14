"""Free text as a few columns of numbers: its length, and principal components of its substrings."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kernellearn.arrays import Floats
from kernellearn.columns.column import Column

_FITTED_TEXTS, _MOST_SUBSTRINGS = 2000, 3000
_SUBSTRINGS = {"analyzer": "char_wb", "ngram_range": (3, 3)}


@dataclass(frozen=True, eq=False)
class TextFeatures:
    """Latent semantic analysis of the three-letter substrings of words.

    Substrings work in any language and survive typing errors, and a long word, which tends to
    carry more meaning than a short one, has more of them.

    Attributes:
        axes: The weight of each of the `substrings` in each component.
    """

    substrings: tuple[str, ...]
    axes: Floats

    @classmethod
    def of(cls, column: Column, count: int) -> "TextFeatures":
        """The leading `count` components of some texts, which are chosen by their hashes.

        So neither a row's place nor the sample that it is in has a say, and a test stays exact.
        """
        from sklearn.feature_extraction.text import CountVectorizer
        from sklearn.utils.extmath import randomized_svd

        texts = np.unique(column.values[~column.missing])
        texts = texts[np.argsort(pd.util.hash_array(texts), kind="stable")[:_FITTED_TEXTS]]
        if len(texts) < 2:
            return cls((), np.empty((0, 0)))
        counter = CountVectorizer(**_SUBSTRINGS, max_features=_MOST_SUBSTRINGS).fit(texts)
        substrings = tuple(counter.get_feature_names_out())
        profiles = _profiles(texts, substrings).toarray()
        _, spreads, axes = randomized_svd(profiles - profiles.mean(axis=0), count, random_state=0)
        return cls(substrings, axes[spreads > 1e-6].T)

    def __call__(self, column: Column) -> Column:
        codes, texts = pd.factorize(column.values)
        features = np.full((len(texts) + 1, 1 + self.axes.shape[1]), np.nan)
        features[:-1, 0] = np.log([len(text) + 1 for text in texts])
        if len(texts) and self.substrings:
            features[:-1, 1:] = (_profiles(texts, self.substrings) @ self.axes).round(9)
        # A missing value has the code -1, which picks the last row.
        return Column("embedding", features[codes])


def _profiles(texts: Any, substrings: tuple[str, ...]) -> Any:
    """Each text's counts of the `substrings`, damped and scaled to length 1, as a sparse matrix."""
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.preprocessing import normalize

    # Words repeat, so it is far quicker to count those, and to cut each of them up only once.
    words = CountVectorizer(token_pattern=r"\S+")
    counts = words.fit_transform(texts)
    cut = CountVectorizer(**_SUBSTRINGS, vocabulary=substrings)
    return normalize((counts @ cut.transform(words.get_feature_names_out())).sqrt())
