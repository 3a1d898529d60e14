"""Which features matter, and under what metric: the measures of the default kernel's members.

A pilot Gaussian process has a scale or a weight for every feature in each of its parts. All of
them climb its evidence together, by a few multiplicative steps. The work is in single precision,
and on blocks of rows, so its cost stops growing with the table.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernellearn.estimators.mixture import Measures, halves, mapped
from kernellearn.pairs.table_loops import FINE, rank_products, rank_sums
from kernellearn.runtime.runner import Runner
from kernellearn.runtime.threads import serial_blas
from kernellearn.samples import Floats, Indices
from kernellearn.solvers.evidence import growth, next_noise, precision_of

Array = NDArray[Any]

_BLOCK = 1100
_STEPS, _STEPS_ON_BLOCKS, _TURNS, _TURNS_ON_BLOCKS = 6, 10, 4, 8
# Past this many features, only the most promising are ranked, and every metric stays diagonal.
_MOST_FEATURES = 200
# The power of each ratio in a step, and the degrees of freedom that pull the ratio towards 1.
_SCALE_STEP, _WEIGHT_STEP, _TURN_STEP = (1.2, 1.0), (0.75, 0.1), (0.75, 0.5)
_LEAST_NOISE = 1e-4
_LEAST_HELD_OUT = 20


class Rows(NamedTuple):
    """Encoded rows, with their centred outputs and their weights."""

    features: Array
    outputs: Array
    weights: Array

    def take(self, rows: Indices | slice) -> "Rows":
        """Some of the rows."""
        return Rows(*(part[rows] for part in self))


class _Slopes(NamedTuple):
    """One side of the evidence's slope in the logarithm of each of the pilot's parameters."""

    metric: Floats
    ranks: Floats
    linear: Floats
    amplitudes: Floats
    noise: Floats


@dataclass(frozen=True)
class _Pilot:
    """A Matern kernel under a metric, plus a Laplace kernel on ranks, plus kernels on columns.

    Attributes:
        amplitudes: The weights of the first two. The other fields are as in `Measures`.
    """

    metric: Array
    ranked: Indices
    rank_weights: Array
    linear: Array
    amplitudes: Array
    noise: float

    @property
    def size(self) -> float:
        """The kernel's mean diagonal."""
        return float(self.amplitudes.sum() + self.rank_weights[1:].sum() + self.linear.sum())

    def parts(self, x: Array, y: Array) -> tuple[Array, Array, Array, Array]:
        """The Gram matrix, its first two terms, and minus the first's derivative in r²."""
        (left, left_ranks), (right, right_ranks) = halves(x, self.ranked), halves(y, self.ranked)
        gaps, gram = rank_sums(left_ranks, right_ranks, self.rank_weights)
        laplace = _decay(gaps, self.amplitudes[1], gaps)
        matern = _distances(3 * mapped(left, self.metric), 3 * mapped(right, self.metric))
        steepness = _decay(matern, self.amplitudes[0], None)
        matern += 1
        matern *= steepness
        steepness *= 4.5
        gram += laplace
        gram += matern
        gram += (left * self.linear) @ right.T
        return gram, matern, laplace, steepness

    def slopes(self, rows: Rows) -> tuple[_Slopes, _Slopes]:
        """The two sides of the slope: what is explained, and the degrees of freedom spent."""
        gram, matern, laplace, steepness = self.parts(rows.features, rows.features)
        noises = self.noise / rows.weights
        spent = precision_of(gram, noises)
        coefficients = spent @ rows.outputs
        explained = np.dot(
            coefficients, coefficients.T * _inverse_scale(coefficients, rows.outputs)
        )
        values, ranks = halves(rows.features, self.ranked)
        points = mapped(values, self.metric)
        np.fill_diagonal(steepness, 0)

        def side(matrix: Array) -> _Slopes:
            steep = np.multiply(matrix, steepness, out=gram)
            pulls = 2 * (steep @ points - steep.sum(axis=1)[:, None] * points)
            return _Slopes(
                (points * pulls).sum(axis=0) if self.metric.ndim == 1 else points.T @ pulls,
                rank_products(ranks, laplace, matrix) * self.rank_weights * [[-1], [1], [1]],
                self.linear * (values * (matrix @ values)).sum(axis=0),
                np.array([np.vdot(matrix, matern), np.vdot(matrix, laplace)]),
                matrix.diagonal() @ noises,
            )

        return side(explained), side(spent)

    def step(self, blocks: list[Rows], runner: Runner) -> "_Pilot":
        """The pilot after one step on the evidence of these blocks, taken as independent."""
        found = runner.map(_Pilot.slopes, self, blocks, "blocks")
        gain, cost = (
            _Slopes(*(np.sum(terms, 0, float) for terms in zip(*sides, strict=True)))
            for sides in zip(*found, strict=True)
        )
        if self.metric.ndim == 1:
            metric = self.metric * np.sqrt(growth(gain.metric, cost.metric, *_SCALE_STEP))
        else:
            metric = self.metric @ _turn(gain.metric, cost.metric)
        steps = np.array([_SCALE_STEP, _WEIGHT_STEP, _WEIGHT_STEP]).T[:, :, None]
        ranks = self.rank_weights * growth(gain.ranks, cost.ranks, *steps)
        linear = self.linear * growth(gain.linear, cost.linear, *_WEIGHT_STEP)
        amplitudes = self.amplitudes * growth(gain.amplitudes, cost.amplitudes, _WEIGHT_STEP[0])
        noise = max(next_noise(self.noise, gain.noise, cost.noise), _LEAST_NOISE * self.size)
        return _Pilot(
            _single(metric),
            self.ranked,
            _single(ranks),
            _single(linear),
            _single(amplitudes),
            noise,
        )

    def errors(self, training: Rows, held_out: Rows, bounded: bool) -> Floats:
        """The weighted squared error at each held-out row."""
        gram = self.parts(training.features, training.features)[0]
        coefficients = precision_of(gram, self.noise / training.weights) @ training.outputs
        predicted = self.parts(held_out.features, training.features)[0] @ coefficients
        if bounded:
            predicted = predicted.clip(training.outputs.min(axis=0), training.outputs.max(axis=0))
        return np.asarray(held_out.weights * np.sum((predicted - held_out.outputs) ** 2, axis=1))


def learn_measures(
    rows: Rows, are_classes: bool, rng: np.random.Generator, runner: Runner
) -> Measures:
    """The members' measures, from rows in random order. Outputs of 0 teach nothing."""
    spread = np.sqrt(np.average(np.mean(rows.outputs**2, axis=1), weights=rows.weights))
    # Weights that differ a thousandfold would cost single precision its last digits.
    weights = (rows.weights / rows.weights.mean()).clip(1e-3, 30)
    rows = Rows(_single(rows.features), _single(rows.outputs / (spread or 1)), _single(weights))
    first = pilot = turned = _first_pilot(rows)
    narrow = len(first.metric) <= _MOST_FEATURES
    with serial_blas():
        if spread > 0:
            steps = _STEPS if len(weights) <= _BLOCK else _STEPS_ON_BLOCKS
            for _ in runner.track(range(steps), "columns"):
                pilot = turned = pilot.step(_blocks(rows, rng), runner)
            if narrow:
                turned = _with_full_metric(pilot, rows, are_classes, rng, runner)
        values = rows.features[: 2 * _BLOCK, : len(first.metric)].astype(np.float64)
        # Halfway between the plain and the learned scales, in case the latter went too far.
        halfway = np.sqrt(first.metric * pilot.metric.astype(np.float64))
        whitened = _whitening(values) * halfway if narrow else halfway
    maps = {"plain": first.metric, "whitened": _at_usual_width(whitened, values)}
    rank_weights, linear = turned.rank_weights.astype(np.float64), turned.linear.astype(np.float64)
    rank_weights[1:] /= rank_weights[1:].sum(axis=1, keepdims=True)
    maps = {name: m.astype(np.float64) for name, m in (maps | {"learned": turned.metric}).items()}
    return Measures(
        linear / linear.sum(), turned.ranked, rank_weights, maps, turned.noise / turned.size
    )


def _first_pilot(rows: Rows) -> _Pilot:
    """A pilot in which all features count alike."""
    width, ranked = rows.features.shape[1] // 2, _promising(rows)
    values, ranks = halves(rows.features[:200], ranked)
    gaps = rank_sums(ranks, ranks, np.ones((3, len(ranked)), np.float32))[0]
    each = [1 / (2 * gaps.mean() or 1), 1 / len(ranked), 1 / len(ranked) / FINE]
    return _Pilot(
        metric=_single(_at_usual_width(np.ones(width), values)),
        ranked=ranked,
        rank_weights=_single(np.outer(each, np.ones(len(ranked)))),
        linear=_single(np.full(width, 0.2 / width)),
        amplitudes=_single(np.full(2, 0.5)),
        noise=0.5,
    )


def _promising(rows: Rows) -> Indices:
    """The features whose ranks go most with the outputs, along a line or a V."""
    width = rows.features.shape[1] // 2
    if width <= _MOST_FEATURES:
        return np.arange(width)
    some, strength = rows.take(slice(4 * _BLOCK)), np.zeros(width)
    for shape in some.features[:, width:], np.abs(some.features[:, width:] - 0.5):
        centred = shape - shape.mean(axis=0)
        strength += np.sum((some.outputs.T @ centred) ** 2, axis=0) / (centred.var(axis=0) + 1e-6)
    return np.sort(np.argsort(-strength, kind="stable")[: _MOST_FEATURES // 2])


def _blocks(rows: Rows, rng: np.random.Generator) -> list[Rows]:
    """All rows if they are few; otherwise two blocks, drawn anew so that flukes cancel."""
    if len(rows.weights) <= _BLOCK:
        return [rows]
    drawn = rng.permutation(len(rows.weights))[: 2 * _BLOCK]
    return [rows.take(half) for half in np.array_split(drawn, 2)]


def _with_full_metric(
    pilot: _Pilot, rows: Rows, are_classes: bool, rng: np.random.Generator, runner: Runner
) -> _Pilot:
    """The pilot with a full matrix for its metric, if rows that were held out say that it helps.

    The evidence cannot judge this: with so many parameters, it rises on pure noise too.
    """
    count = min(len(rows.weights) // 3, _BLOCK)
    if count < _LEAST_HELD_OUT or len(pilot.metric) == 1:
        return pilot
    held_out, training = rows.take(slice(count)), rows.take(slice(count, None))
    few = len(rows.weights) <= _BLOCK

    def path(on: Rows, turns: int) -> Iterator[_Pilot]:
        current = replace(pilot, metric=np.diag(pilot.metric))
        for _ in range(turns):
            yield (current := current.step(_blocks(on, rng), runner))

    teacher = training.take(slice(_BLOCK))
    best, errors = pilot, [pilot.errors(teacher, held_out, are_classes)]
    for candidate in path(training, _TURNS if few else _TURNS_ON_BLOCKS):
        if (latest := candidate.errors(teacher, held_out, are_classes)).sum() >= errors[-1].sum():
            break
        best = candidate
        errors.append(latest)
    gains = errors[0] - errors[-1]
    if gains.mean() <= gains.std() / np.sqrt(count):
        return pilot
    return list(path(rows, len(errors) - 1))[-1] if few else best


def _turn(gain: Floats, cost: Floats) -> Floats:
    """`growth` for a matrix: the map that stretches each direction by the root of its own ratio."""
    power, damping = _TURN_STEP
    costs, axes = np.linalg.eigh(cost)
    whitening = axes / np.sqrt(costs.clip(0) + damping) @ axes.T
    excess, axes = np.linalg.eigh(whitening @ (gain - cost) @ whitening)
    return np.asarray(axes * (1 + excess).clip(0.2, 5) ** (power / 2) @ axes.T)


def _whitening(values: Floats) -> Floats:
    """The symmetric map that removes the correlations, but stretches no direction very far."""
    variances, axes = np.linalg.eigh(values.T @ values / len(values))
    return np.asarray(axes / np.sqrt(variances + 0.05) @ axes.T)


def _at_usual_width(matrix: Floats, values: Array) -> Floats:
    """A multiple of the map, under which the median distance between distinct rows is a half."""
    points = mapped(values[:200].astype(np.float64), matrix)
    distances = _distances(points, points)
    distances = distances[distances > 1e-6 * distances.max()]
    return matrix / (2 * np.median(distances)) if distances.max(initial=0) > 1e-12 else matrix


def _distances(x: Array, y: Array) -> Array:
    squared: Array = x @ (-2 * y.T)
    squared += np.sum(x**2, axis=1)[:, None]
    squared += np.sum(y**2, axis=1)
    return np.sqrt(np.abs(squared, out=squared), out=squared)


def _decay(distances: Array, amplitude: float, out: Array | None) -> Array:
    """amplitude · exp(-distances), kept clear of subnormal numbers, which are slow."""
    exponents: Array = np.subtract(np.log(amplitude), distances, out=out)
    return np.exp(exponents.clip(-25, None, out=exponents), out=exponents)


def _inverse_scale(coefficients: Array, outputs: Array) -> Array:
    """One over the likeliest overall variance of the process, summed over the outputs."""
    return _single(len(outputs) / max(float(np.vdot(coefficients, outputs)), 1e-20))


def _single(array: Any) -> Array:
    return np.asarray(array, np.float32)
