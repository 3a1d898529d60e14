"""Add a family, a statistic and a resampler. Each then works with all the parts that exist."""

from dataclasses import dataclass

import numpy as np

import kernellearn as kl
from kernellearn.families.base import Selection
from kernellearn.inference.driver import Evaluation, Options, Statistic, run_test
from kernellearn.inference.supremum import Supremum
from kernellearn.pairs.labellings import Labellings
from kernellearn.resampling.base import Resampler
from kernellearn.resampling.design import Design
from kernellearn.resampling.permutations import Permutations
from kernellearn.samples import pool


@dataclass(frozen=True)
class OneColumn(kl.Family):
    """A kernel on whichever single column is best."""

    kernel: kl.Kernel

    def representatives(self, points, count):
        return [self.kernel.on(column) for column in range(points.width)]

    def select(self, objective, settings):
        kernels = self.representatives(objective.points, 0)
        values = objective.evaluate(kernels)
        best = values.argmax()
        return Selection(kernels[best], values[best], np.ones(1), values[best], "optimal", "max")


class MedianGap(Statistic):
    """How far apart the two sides' medians lie."""

    def evaluate(self, pooled, resamples):
        values = pooled.points.numbers[:, 0]
        sides = resamples.marks(slice(None), bool).T
        gaps = [abs(np.median(values[side]) - np.median(values[~side])) for side in sides]
        return Evaluation(np.array(gaps))


@dataclass(frozen=True)
class Rotations(Resampler):
    """The rows lie on a circle, and the arc that is x's may start anywhere."""

    in_x: np.ndarray

    def draw(self, count, rng):
        shifts = [0, *rng.integers(len(self.in_x), size=count)]
        return Labellings.of(np.column_stack([np.roll(self.in_x, shift) for shift in shifts]))


def main():
    x, y = np.random.default_rng(0).normal(size=(2, 30, 3))
    y[:, 2] += 2
    result = kl.two_sample_test(x, y, OneColumn(kl.Gaussian()), n_resamples=99, rng=0)
    print(f"The new family selects {result.kernel}: p = {result.pvalue}")

    points, m = pool([1, 2, 3, 4], [11, 12, 13, 14])
    pairs = Permutations(Design.of(m, 4, strata=[0, 1, 2, 3] * 2))
    outcome = run_test(points, pairs, MedianGap(), Options.of(len(points)))
    print(f"The new statistic, on four pairs: p = {outcome.pvalue}")

    wave = np.sin(np.linspace(0, 2 * np.pi, 60, endpoint=False))
    points, m = pool(wave[:20], wave[20:])
    statistic = Supremum(kl.Bandwidths(kl.Gaussian()), "unbiased")
    outcome = run_test(points, Rotations(np.arange(60) < m), statistic, Options.of(60, rng=0))
    print(f"The new resampler, on two arcs of one wave: p = {outcome.pvalue:.2f}")


if __name__ == "__main__":
    main()
