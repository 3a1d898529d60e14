"""A Gaussian process under a learned kernel, conditioned on its training rows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kernellearn.kernels.base import Kernel
from kernellearn.pairs.covariance import Covariance, Covariances, Recursive, is_semiseparable
from kernellearn.regression.groups import errors_by_group
from kernellearn.samples import Floats, Indices, Sample

_CELLS_AT_ONCE = 1 << 21


class Misses(NamedTuple):
    """Each training row's error under the fit to all others, and that error's variance."""

    errors: Floats
    variances: Floats


@dataclass(frozen=True, eq=False)
class Posterior:
    """The posterior of f, where the outputs are `mean` + f + noise and f has covariance `kernel`.

    The work is linear in the rows if the kernel's terms are all along one column.

    Attributes:
        points: The training rows, as numbers.
        noises: The variance of each one's noise.
        coefficients: The inverse of their covariance times the outputs less the `mean`.
    """

    kernel: Kernel
    points: Sample
    noises: Floats
    mean: Floats
    coefficients: Floats

    @classmethod
    def of(cls, kernel: Kernel, points: Sample, outputs: Floats, noises: Floats) -> "Posterior":
        """The process given these outputs."""
        mean = np.average(outputs, axis=0, weights=1 / noises)
        return cls(
            kernel, points, noises, mean, _covariance(kernel, points, noises).solve(outputs - mean)
        )

    @property
    def outputs(self) -> Floats:
        """The training rows' outputs."""
        return np.asarray(self.means(self.points) + self.noises[:, None] * self.coefficients)

    def left_out(self, groups: Indices | None = None) -> Misses:
        """The errors of leaving out each training row in turn, or each of some `groups`."""
        covariance = _covariance(self.kernel, self.points, self.noises)
        if groups is not None:
            root = covariance.whiten(np.eye(len(groups)))
            return Misses(*errors_by_group(root, self.coefficients, groups))
        variances = 1 / covariance.precisions()
        return Misses(self.coefficients * variances[:, None], variances)

    def parts(self, new: Sample) -> Floats:
        """What each term of the kernel adds to the mean: an array of (terms, rows, outputs)."""
        weights, terms = zip(*self.kernel.terms(), strict=True)
        if self._is_recursive:
            joint, padded = (
                Covariances(self._with(new)),
                np.pad(self.coefficients, ((0, len(new)), (0, 0))),
            )
            parts = [joint.product(term, padded)[len(self.points) :] for term in terms]
        else:
            runs = [new[rows] for rows in self._runs(new)]
            parts = [
                np.vstack([term.gram(run, self.points) @ self.coefficients for run in runs])
                for term in terms
            ]
        return np.asarray(np.array(weights)[:, None, None] * parts)

    def means(self, new: Sample) -> Floats:
        """The mean of the outputs at each new row."""
        return np.asarray(self.mean + self.parts(new).sum(axis=0))

    def variances(self, new: Sample) -> Floats:
        """The variance of f at each new row."""
        if self._is_recursive:
            # New rows join the recursion as rows of which nothing is known.
            noises = np.append(self.noises, np.full(len(new), np.inf))
            joint = _covariance(self.kernel, self._with(new), noises)
            assert isinstance(joint, Recursive)
            return joint.doubts()[len(self.points) :]
        covariance = _covariance(self.kernel, self.points, self.noises)
        crosses = (self.kernel.gram(self.points, new[rows]) for rows in self._runs(new))
        known = np.concatenate([np.sum(covariance.whiten(cross) ** 2, axis=0) for cross in crosses])
        return np.asarray(np.maximum(self.kernel.diagonal(new) - known, 0))

    def covariance(self, new: Sample) -> Floats:
        """The covariance of f between the new rows."""
        covariance = _covariance(self.kernel, self.points, self.noises)
        crosses = (self.kernel.gram(self.points, new[rows]) for rows in self._runs(new))
        whitened = np.hstack([covariance.whiten(cross) for cross in crosses])
        return np.asarray(self.kernel.gram(new, new) - whitened.T @ whitened)

    @property
    def _is_recursive(self) -> bool:
        return is_semiseparable([term for _, term in self.kernel.terms()])

    def _with(self, new: Sample) -> Sample:
        return Sample(np.vstack([self.points.cells, new.cells]))

    def _runs(self, new: Sample) -> list[slice]:
        step = max(1, _CELLS_AT_ONCE // len(self.points))
        return [slice(start, start + step) for start in range(0, len(new), step)]


def _covariance(kernel: Kernel, points: Sample, noises: Floats) -> Covariance:
    weights, terms = zip(*kernel.terms(), strict=True)
    return Covariances(points).of(terms, np.array(weights), noises)
