"""The joint steps of a hull's tunable members on the evidence.

The work is in single precision and on blocks of rows, so its cost stops growing with the table.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from kernellearn.families.tuning import Array, KernelBlock, Tunable
from kernellearn.regression.training import Training
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices, Sample
from kernellearn.solvers.evidence import next_noise, precision_of

_BLOCK, _FEW_ROWS = 1100, 1100
_STEPS, _STEPS_ON_BLOCKS, _TURNS, _TURNS_ON_BLOCKS = 6, 10, 4, 8
_FIRST_NOISE, _LEAST_NOISE = 0.5, 1e-4
# Further parameters must gain so many standard errors, on at least so many held-out rows.
_SURE, _LEAST_HELD_OUT = 1.5, 20


class TuningRows(NamedTuple):
    """Points, with their centred outputs and their weights in single precision."""

    points: Sample
    outputs: Array
    weights: Array

    @classmethod
    def of(cls, training: Training) -> "TuningRows":
        """With outputs of variance 1. They must not be constant."""
        outputs = training.outputs - training.mean
        spread = np.sqrt(np.average(np.mean(outputs**2, axis=1), weights=training.weights))
        # Weights that differ a thousandfold would cost single precision its last digits.
        weights = training.weights.clip(1e-3, 30)
        return cls(training.points, *(a.astype(np.float32) for a in (outputs / spread, weights)))

    def take(self, rows: Indices | slice) -> "TuningRows":
        """Some of the rows."""
        return TuningRows(self.points[rows], self.outputs[rows], self.weights[rows])

    def blocks(self, rng: np.random.Generator) -> list["TuningRows"]:
        """All rows if they are few; otherwise two blocks, drawn anew so that flukes cancel."""
        if len(self.weights) <= _FEW_ROWS:
            return [self]
        drawn = rng.permutation(len(self.weights))[: 2 * _BLOCK]
        return [self.take(half) for half in np.array_split(drawn, 2)]


@dataclass(frozen=True)
class Process:
    """A Gaussian process whose covariance is the sum of the `members`, plus `noise`.

    Attributes:
        size: The mean diagonal of that sum, when it was last seen.
        parameters: How many the plainest member has, which is about one for each column.
    """

    members: list[Tunable]
    noise: float = _FIRST_NOISE
    size: float = 1.0
    parameters: int = 0

    def _solve(self, rows: TuningRows) -> tuple[list[KernelBlock], float, Array]:
        """Each member on the rows, their sum's mean diagonal, and the covariance's inverse."""
        blocks = [member.on(rows.points) for member in self.members]
        gram = blocks[0].gram.copy()
        for block in blocks[1:]:
            gram += block.gram
        return blocks, float(gram.diagonal().mean()), precision_of(gram, self.noise / rows.weights)

    def slopes(self, rows: TuningRows) -> list[Floats]:
        """What is explained and what is spent, by each member's parameters and then by the noise.

        Last comes the kernel's size.
        """
        blocks, size, spent = self._solve(rows)
        coefficients = spent @ rows.outputs
        # The overall variance of the process is at its likeliest.
        inverse_scale = len(spent) / max(float(np.vdot(coefficients, rows.outputs)), 1e-20)
        explained = np.dot(coefficients, coefficients.T * inverse_scale)
        found = [[block.slopes(explained), block.slopes(spent)] for block in blocks]
        of_noise = [
            matrix.diagonal() @ (self.noise / rows.weights) for matrix in (explained, spent)
        ]
        return [np.array(sides, np.float64) for sides in (*found, of_noise, size)]

    def step(self, blocks: list[TuningRows], runner: Runner) -> "Process":
        """The process after one step on the evidence of these blocks, taken as independent."""
        by_block = runner.map(Process.slopes, self, blocks, "blocks")
        *found, of_noise, sizes = (np.sum(terms, axis=0) for terms in zip(*by_block, strict=True))
        members = [
            member.stepped(*sides) for member, sides in zip(self.members, found, strict=True)
        ]
        size = float(sizes) / len(blocks)
        noise = max(next_noise(self.noise, *of_noise), _LEAST_NOISE * size)
        return Process(members, noise, size, self.parameters or min(f.shape[1] for f in found))

    def errors(self, rows: TuningRows, bounded: bool) -> Floats:
        """The weighted squared error at each row, when it is predicted from the others."""
        precision = self._solve(rows)[2]
        predicted = rows.outputs - precision @ rows.outputs / precision.diagonal()[:, None]
        if bounded:
            predicted = predicted.clip(rows.outputs.min(axis=0), rows.outputs.max(axis=0))
        return np.asarray(rows.weights * np.sum((predicted - rows.outputs) ** 2, axis=1))


def tune(
    members: list[Tunable],
    rows: TuningRows,
    are_classes: bool,
    rng: np.random.Generator,
    runner: Runner,
) -> Process:
    """The members after their steps, on rows in random order."""
    process = Process(members)
    for _ in runner.track(
        range(_STEPS if len(rows.weights) <= _FEW_ROWS else _STEPS_ON_BLOCKS), "columns"
    ):
        process = process.step(rows.blocks(rng), runner)
    return _loosened(process, rows, are_classes, rng, runner)


def _loosened(
    process: Process, rows: TuningRows, are_classes: bool, rng: np.random.Generator, runner: Runner
) -> Process:
    """The process after steps with more parameters, if rows that were held out say that it helps.

    The evidence cannot judge this: with so many parameters, it rises on pure noise too.
    """
    count, looser = min(len(rows.weights) // 3, _FEW_ROWS), [m.loosened() for m in process.members]
    if count < _LEAST_HELD_OUT or all(a is b for a, b in zip(looser, process.members, strict=True)):
        return process
    few = len(rows.weights) <= _FEW_ROWS

    def path(on: TuningRows, turns: int) -> Iterator[Process]:
        current = replace(process, members=looser)
        for _ in range(turns):
            yield (current := current.step(on.blocks(rng), runner))

    def held_out_errors(candidate: Process) -> Floats:
        return candidate.errors(rows.take(slice(_FEW_ROWS)), are_classes)[:count]

    best, errors = process, [held_out_errors(process)]
    for candidate in path(rows.take(slice(count, None)), _TURNS if few else _TURNS_ON_BLOCKS):
        if (latest := held_out_errors(candidate)).sum() >= errors[-1].sum():
            break
        best = candidate
        errors.append(latest)
    gains = errors[0] - errors[-1]
    if gains.mean() <= _SURE * gains.std() / np.sqrt(count):
        return process
    return list(path(rows, len(errors) - 1))[-1] if few else best
