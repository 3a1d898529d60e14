"""A search: a bank of filters on each of many subsets of variables, of which few may differ.

Each subset's response becomes its evidence, which is about minus the log of its tail probability.
Every split is searched alike, so the test stays exact whatever the search finds.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kernellearn.inference.default.banks import Dictionary, Reading
from kernellearn.inference.default.view import PooledView
from kernellearn.inference.subsets import Formula
from kernellearn.pairs.cells import Responses
from kernellearn.pairs.filters import Singles
from kernellearn.samples import Floats, Indices


@dataclass(frozen=True)
class Search:
    """The evidence of some subsets.

    Attributes:
        weight: Its share of its part of the test.
        reading: What it makes of its bank.
        variables: What the `subsets` are made of: columns, by their numbers, and formulas.
        priors: The log of each subset's share of the search.
        largest: On each split, the largest evidence plus prior of any subset.
        pooled: Likewise, the log of the sum of their exponentials.
        evidence: Each subset's evidence on the observed split; for single variables, on every one.
    """

    weight: float
    reading: Reading
    variables: Sequence[int | Formula]
    subsets: Indices
    priors: Floats
    largest: Floats
    pooled: Floats
    evidence: Singles

    @property
    def scores(self) -> Floats:
        """Each subset's observed evidence, less the cost of searching for it."""
        return np.asarray(self.evidence[:, 0] + self.priors + np.log(self.weight))


def search(
    view: PooledView,
    dictionary: Dictionary,
    variables: Sequence[int | Formula],
    levels: NDArray[np.uint8],
    subsets: Indices | None = None,
    favour: Floats | None = None,
) -> list[Search]:
    """A search for each bank, on `subsets` of the variables, or by default on each by itself.

    The subsets count alike, but where a screen helps, half of the weight goes by its `favour`.
    """
    subsets = np.arange(len(variables))[:, None] if subsets is None else subsets
    if not len(subsets):
        return []
    readings, is_single = dictionary.readings, subsets.shape[1] == 1
    shares = np.ones((len(readings), len(subsets))) / len(subsets)
    if favour is not None:
        shares[[own.is_screened for own in readings]] = (shares[0] + favour / favour.sum()) / 2
    priors = np.log(shares)

    def examine(some: Indices) -> tuple[Singles, Singles, Singles]:
        terms = _evidence(readings, view.tally.scan(levels, subsets[some], dictionary.filters))
        kept = terms[..., : None if is_single else 1].copy()
        terms += priors[:, some, None].astype(np.float32)
        terms -= (largest := terms.max(axis=1))[:, None]
        np.exp(np.maximum(terms, -40, out=terms), out=terms)
        return kept, largest, largest + np.log(terms.sum(axis=1))

    evidence, largest, pooled = zip(
        *view.in_batches(examine, len(subsets), 288 // len(readings), "subsets"), strict=True
    )
    pooled = np.logaddexp.reduce(pooled, dtype=float)
    # One split in a hundred should reach about 4.6. Under groups, or with rare values on a small
    # side, some banks reach far more by chance, and would drown all other searches.
    reached = np.sort(pooled)[:, -min(3 + len(view.mmd) // 128, len(view.mmd)), None]
    trust = 5 / np.maximum(reached, 5)
    found = priors * trust, np.max(largest, 0) * trust, pooled * trust
    return [
        Search(reading.share, reading, variables, subsets, *own)
        for reading, *own in zip(
            readings, *found, np.hstack(evidence) * trust[:, None].astype("f4"), strict=True
        )
    ]


def _evidence(readings: Sequence[Reading], responses: Responses) -> Singles:
    """By bank, the evidence of each subset on every split. It takes the place of the peaks."""
    evidence, energies, expected = responses
    # Groups raise the filters' variance, and pairs lower it, by a factor that the splits show.
    dispersions = np.maximum(_typical(energies) / expected, 0.05)
    evidence *= 0.5 / dispersions
    # Subtracting the mean charges a bank for the number of its filters.
    evidence -= _typical(evidence) - 1
    for at in np.flatnonzero([reading.is_diffuse for reading in readings]):
        # This is Chernoff's exponent. Over its mean, the root of a chi-square with k degrees has a
        # variance of about 1 / 2k, and its mean absolute deviation is hardly moved by one split.
        roots = np.sqrt(energies[at] / (dispersions[at] * expected[at]))
        deviations = _typical(np.abs(roots - _typical(roots)))
        degrees, roots = 1 / np.maximum(np.pi * deviations**2, 1 / expected[at]), roots.clip(1)
        evidence[at] = degrees / 2 * (roots * roots - 1 - 2 * np.log(roots)) + 0.75
    return evidence


def _typical(values: Singles) -> Singles:
    """The mean over the splits without the largest value, which a real difference may make huge."""
    others = np.einsum("...j->...", values) - values.max(axis=-1)
    return np.asarray(others[..., None] / max(values.shape[-1] - 1, 1))
