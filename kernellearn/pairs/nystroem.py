"""Low-rank features of a kernel, fitted on some rows and applied to any others.

A point is described by its kernel to a few rows, the landmarks. The inner product of two such
descriptions is the kernel within the span of the landmarks (Williams and Seeger, "Using the
Nyström Method to Speed Up Kernel Machines").
"""

from dataclasses import dataclass

import numpy as np

from kernellearn.errors import SolverError
from kernellearn.kernels.base import Kernel
from kernellearn.pairs.gram import gram_product, gram_table
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Sample

# Beyond this share, what the landmarks leave is no rounding error but a negative variance.
_INDEFINITE = 1e-3


@dataclass(frozen=True, eq=False)
class Nystroem:
    """The features φ(u) = kernel(u, landmarks) @ axes - centre.

    Attributes:
        axes: A row for each landmark, and a column for each feature.
        centre: What centres the features. It is None if they are not centred, and then `axes` is
            the upper triangular inverse of a Cholesky factor.
    """

    kernel: Kernel
    landmarks: Sample
    axes: Floats
    centre: Floats | None = None

    @classmethod
    def spanning(
        cls, kernel: Kernel, landmarks: Sample, runner: Runner, redundant: float = 1e-9
    ) -> "Nystroem":
        """Features whose inner product is the kernel wherever one of the two points is a landmark.

        A pivoted factorisation reorders the landmarks, and drops those of which the others leave
        less than the share `redundant` unexplained.
        """
        from scipy.linalg import lapack

        gram = gram_table(kernel, landmarks, None, runner)
        diagonal = gram.diagonal().copy()
        size = np.abs(diagonal).max()
        factor, order, rank, _ = lapack.dpstrf(gram.T, redundant * size, overwrite_a=True)
        factor, order = np.triu(factor[:rank]), order - 1
        if (diagonal[order] - np.einsum("ij,ij->j", factor, factor)).min() < -_INDEFINITE * size:
            raise SolverError(
                f"{kernel!r} is not positive definite on these rows. Use a true kernel."
            )
        if not rank:
            return cls(kernel, landmarks[:1], np.zeros((1, 1)))
        return cls(kernel, landmarks[order[:rank]], lapack.dtrtri(factor[:, :rank])[0])

    @classmethod
    def principal(cls, kernel: Kernel, landmarks: Sample, rank: int) -> "Nystroem":
        """The landmarks' leading kernel principal components: `rank`, or all that vary."""
        gram = kernel(landmarks)
        means, rounding = gram.mean(axis=0), 1e-13 * len(gram) * np.abs(gram).max()
        variances, vectors = np.linalg.eigh(gram - means - means[:, None] + means.mean())
        kept = np.flatnonzero(variances > rounding)[::-1][:rank]
        axes = (vectors[:, kept] - vectors[:, kept].mean(axis=0)) / np.sqrt(variances[kept])
        return cls(kernel, landmarks, axes, means @ axes)

    @property
    def rank(self) -> int:
        """The number of features."""
        return int(self.axes.shape[1])

    def __call__(self, points: Sample, runner: Runner) -> Floats:
        """The features, in a row for each point."""
        if self.centre is not None:
            products = gram_product(self.kernel, points, self.landmarks, self.axes, runner)
            return products - self.centre
        return self.of_gram(gram_table(self.kernel, points, self.landmarks, runner))

    def of_gram(self, gram: Floats) -> Floats:
        """Uncentred features, from the kernel between rows and the landmarks. It is overwritten."""
        from scipy.linalg import get_blas_funcs

        # A triangular product takes half of the work.
        (trmm,) = get_blas_funcs(("trmm",), (self.axes, gram))
        return np.asarray(trmm(1, self.axes, gram.T, trans_a=True, overwrite_b=True).T)


def whitening(centred: Floats, least: float) -> Floats:
    """The map to the rows' principal components at variance 1, the largest first.

    Those with a variance of at most `least` are left out.
    """
    variances, vectors = np.linalg.eigh(centred.T @ centred / len(centred))
    kept = np.flatnonzero(variances > least)[::-1]
    return np.asarray(vectors[:, kept] / np.sqrt(variances[kept]))
