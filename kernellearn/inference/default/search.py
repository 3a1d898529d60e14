"""A search: one statistic for each of many candidates, of which few are expected to differ.

Each candidate's statistic becomes its evidence, which is about minus the log of its tail
probability. Every split is searched alike, so the test stays exact whatever the search finds.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernellearn.inference.fused import surprisal_under
from kernellearn.inference.subsets import Formula
from kernellearn.pairs.boxes import Singles
from kernellearn.samples import Floats, Indices


@dataclass(frozen=True)
class Search:
    """The evidence of some candidates, each of which is a few columns.

    Attributes:
        weight: Its share of its subtest.
        kind: What a finding is called; see `Subset.kind`.
        columns: Each candidate's columns.
        observed: Each candidate's evidence on the observed split.
        priors: The log of each candidate's share of the search.
        largest: On each split, the largest evidence plus prior of any candidate.
        formulas: For candidates that are computed from their columns, how.
        evidence: For single columns, each one's evidence on every split.
    """

    weight: float
    kind: str
    columns: Sequence[Sequence[int]]
    observed: Floats
    priors: Floats
    largest: Floats
    formulas: Sequence[Formula] = ()
    evidence: NDArray[Any] | None = None

    @classmethod
    def of(
        cls,
        weight: float,
        kind: str,
        columns: Sequence[Sequence[int]],
        evidence: NDArray[Any],
        priors: Floats | None = None,
        formulas: Sequence[Formula] = (),
    ) -> "Search":
        """Sum up `evidence`, which has a row for each candidate. By default all count alike."""
        priors = np.full(len(columns), -np.log(len(columns))) if priors is None else priors
        terms = evidence + priors[:, None].astype(evidence.dtype)
        observed, largest = evidence[:, 0].astype(np.float64), terms.max(axis=0).astype(np.float64)
        return cls(weight, kind, columns, observed, priors, largest, formulas)

    @classmethod
    def of_columns(
        cls, weight: float, kind: str, columns: Indices, evidence: NDArray[Any]
    ) -> "Search":
        """A search of single `columns`, whose evidence also goes into their own p-values."""
        return replace(cls.of(weight, kind, columns[:, None].tolist(), evidence), evidence=evidence)

    @classmethod
    def joined(cls, parts: Sequence["Search"]) -> "Search":
        """One search from searches of batches of its candidates."""
        return replace(
            parts[0],
            columns=[columns for part in parts for columns in part.columns],
            observed=np.concatenate([part.observed for part in parts]),
            priors=np.concatenate([part.priors for part in parts]),
            largest=np.max([part.largest for part in parts], axis=0),
        )

    def score(self, values: Floats) -> Floats:
        """Puts `values` like `largest` on one scale with those of other searches."""
        return surprisal_under(self.largest[1:], values) + math.log(self.weight)


def box_evidence(z: Singles) -> Singles:
    """The evidence of the largest z of some boxes.

    Subtracting its mean over the splits charges a candidate for the number of its boxes.
    """
    evidence = z * z / 2
    return np.asarray(evidence - (evidence.mean(axis=-1, keepdims=True) - 1))


def chi_square_evidence(values: Singles) -> Singles:
    """The evidence of chi-squares: Chernoff's exponent, for the degrees of freedom that they show.

    The root of a chi-square with k degrees, over its mean, has a variance of about 1 / 2k.
    """
    roots = np.sqrt(values)
    typical = np.maximum(roots.mean(axis=-1, keepdims=True), 0.5)
    ratios = np.maximum(roots / typical, 1)
    degrees = (typical / _spread(roots - typical, 0.4)) ** 2 / 2
    return np.asarray(degrees / 2 * (ratios * ratios - 1 - 2 * np.log(ratios)) + 0.75)


def contrast_evidence(sums: Singles) -> Singles:
    """The evidence of the largest of some contrasts, which lie along the first axis."""
    return box_evidence((np.abs(sums) / _spread(sums, 0.7)).max(axis=0))


def _spread(centred: Singles, least: float) -> Singles:
    """The standard deviation over the splits, but no less than `least`: few rows are not normal.

    It comes from the mean absolute value, which one extreme split hardly inflates.
    """
    spread = math.sqrt(math.pi / 2) * np.abs(centred).mean(axis=-1, keepdims=True)
    return np.asarray(np.maximum(spread, least))
