"""Members that stand in for wide kernels under a budget: they see every row, but no pairs.

Each row is described by its Gaussian kernel to some landmarks. The leading principal components of
that description approximate the kernel's eigenfunctions, and their means are compared.
"""

import numpy as np

from kernellearn.homogeneity.columns import relative
from kernellearn.homogeneity.members import Member
from kernellearn.homogeneity.scaling import Scaling
from kernellearn.homogeneity.tails import evidence, pool_evidence
from kernellearn.pairs.batch import Batch
from kernellearn.pairs.marginals import feature_sums
from kernellearn.samples import Floats, Indices

_LANDMARKS = 128


def landmark_members(
    batch: Batch, scaling: Scaling, bandwidths: Floats, weight: float, rng: np.random.Generator
) -> list[Member]:
    """One member for each bandwidth, in standardised units; together of this `weight`."""
    landmarks = scaling.standardize(rng.permutation(scaling.reference)[:_LANDMARKS])
    rates = (-0.5 / bandwidths**2).astype(np.float32)
    norms = np.einsum("ij,ij->i", landmarks, landmarks)

    def describe(rows: Indices) -> Floats:
        points = scaling.standardize(rows)
        squared = np.einsum("ij,ij->i", points, points)[:, None] + norms - 2 * points @ landmarks.T
        near = squared.clip(0, 1e12).astype(np.float32)
        # The floor keeps float32 clear of subnormal numbers, which are slow to multiply.
        return np.hstack([np.exp(np.maximum(rate * near, -30)) for rate in rates])

    reference = describe(scaling.reference)
    mean = reference.mean(axis=0)
    sums = feature_sums(batch, lambda rows: describe(rows) - mean, batch.runner.local())
    blocks = np.split((reference - mean).astype(np.float64), len(rates), axis=1)
    members = []
    for bandwidth, block, part in zip(bandwidths, blocks, np.split(sums, len(rates)), strict=True):
        variances, vectors = np.linalg.eigh(block.T @ block / len(block))
        leading = vectors[:, variances >= 1e-8 * variances[-1]][:, ::-1]
        scaled = leading.T @ part / np.sqrt(max(variances[-1], 1e-12))
        totals = relative(scaled**2, batch).cumsum(axis=0)
        ranks = np.unique(np.minimum(2 ** np.arange(2, 8), len(totals)))
        pooled = pool_evidence(evidence(totals[ranks - 1], 1e-4))
        members.append(Member(weight / len(rates), pooled, scaling.gaussian(bandwidth)))
    return members
