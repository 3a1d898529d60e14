"""The shapes that the searches look for: bumps of many widths and places, waves, trends and tails.

All are drawn on the ranks of a variable, which run from 0 to 1.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from kernellearn.pairs.filters import Bank, Filters
from kernellearn.ranks import normal_scores
from kernellearn.samples import Floats

DIVISORS = np.flatnonzero(600 % np.arange(1, 601) == 0) + 1
"""What people and programs round to, in units of a column's finest step."""


class Reading(NamedTuple):
    """What a search makes of one bank.

    Attributes:
        kind: What a finding is called; see `Subset.kind`.
        share: Its weight within its part of the test.
        is_diffuse: Whether the bank's filters count together, as in a chi-square, or the best one.
        is_screened: Whether what it finds shows in the pooled rows too, so that a screen helps.
        bandwidth: That of a Gaussian which shows what the bank sees, in spreads of a column.
    """

    kind: str
    share: float
    is_diffuse: bool = False
    is_screened: bool = False
    bandwidth: float = 0.4


class Dictionary(NamedTuple):
    """Banks of filters on one grid, and a reading for each."""

    filters: Filters
    readings: tuple[Reading, ...]

    @classmethod
    def of(cls, *entries: tuple[Bank, Reading]) -> "Dictionary":
        """From each bank with its reading."""
        banks, readings = zip(*entries, strict=True)
        return cls(Filters.of(*banks), readings)


@cache
def on_lines(cuts: tuple[float, ...], kind: str = "range") -> Dictionary:
    """For one variable that is cut at these ranks. A formula gets only the first two banks."""
    ranks = np.convolve([0, *cuts, 1], [0.5, 0.5], "valid")
    lower = np.array([ranks < cut for cut in cuts if cut < 0.26], float)
    shapes = [_bumps(ranks, width) for width in (0.2, 0.1, 0.05)]
    shapes += [_waves(ranks, frequency, 4) for frequency in np.arange(2, 10, 1.5)]
    entries = [
        (Bank([np.vstack([lower, lower[:, ::-1], lower + lower[:, ::-1]])]), Reading(kind, 0.22)),
        (Bank([np.vstack(shapes)]), Reading(kind, 0.08)),
        (Bank([np.eye(len(ranks))]), Reading(kind, 0.1, is_diffuse=True, bandwidth=0.1)),
        (Bank([_trends(ranks)[1:]]), Reading(kind, 0.13)),
        (Bank([_trends(ranks)[:1]]), Reading(kind, 0.3)),
    ]
    if kind == "range":
        return Dictionary.of(*entries)
    return Dictionary.of(
        (entries[0][0], Reading(kind, 0.8, is_screened=True)), (entries[1][0], Reading(kind, 0.2))
    )


@cache
def on_planes(radix: int) -> Dictionary:
    """For two columns."""
    ranks = _ranks(radix)
    trends, bumps = _trends(ranks), _bumps(ranks, 0.8 / radix)
    return Dictionary.of(
        (Bank([trends] * 2), Reading("dependence", 0.17, is_screened=True)),
        (_plane_waves(ranks), Reading("dependence", 0.42)),
        (Bank([np.eye(radix)] * 2), Reading("dependence", 0.05, is_diffuse=True)),
        (Bank([bumps] * 2), Reading("box", 0.22)),
        (Bank([trends, bumps]), Reading("box", 0.07)),
        (Bank([bumps, trends]), Reading("box", 0.07)),
    )


@cache
def on_cubes(radix: int) -> Dictionary:
    """For three columns: each level, and the outer thirds."""
    sides = np.unique([*np.eye(radix), _ranks(radix) < 1 / 3, _ranks(radix) > 2 / 3], axis=0)
    return Dictionary.of((Bank([1.0 * sides] * 3), Reading("box", 0.7)))


@cache
def on_signs() -> Dictionary:
    """For three columns that are cut in halves."""
    return Dictionary.of(
        (Bank([np.array([[-1.0, 1]])] * 3), Reading("dependence", 0.3, is_screened=True))
    )


@cache
def in_subgroups(radix: int) -> Dictionary:
    """For a residual, whose level or spread changes within a range of a column."""
    ranks = _ranks(radix)
    shapes = np.array([2 * ranks - 1, np.abs(4 * ranks - 2) - 1])
    return Dictionary.of((Bank([shapes, _bumps(ranks, 0.13)]), Reading("relation", 1)))


@cache
def on_values(count: int) -> Dictionary:
    """For so many repeated values, each alone and all together. Level 0 holds all other values."""
    profiles = np.vstack([np.eye(count + 1)[1:], np.arange(count + 1).clip(0, 1)])
    return Dictionary.of((Bank([profiles]), Reading("values", 0.85, bandwidth=0.1)))


@cache
def on_multiples() -> Dictionary:
    """For the greatest of the `DIVISORS` that a value has. Level 0 holds those that have none."""
    divides = np.append(0.5, DIVISORS) % DIVISORS[:, None] == 0
    return Dictionary.of((Bank([divides * 1.0]), Reading("values", 0.15, bandwidth=0.1)))


def _ranks(radix: int) -> Floats:
    return (np.arange(radix) + 0.5) / radix


def _trends(ranks: Floats) -> Floats:
    """The normal score, for a shift, and its square, for a change of spread."""
    scores = normal_scores(ranks).clip(-2.5, 2.5)
    return np.array([scores, scores**2 - 0.85])


def _bumps(ranks: Floats, width: float) -> Floats:
    """Gaussian bumps, so close that none in between is far from them."""
    centres = np.linspace(0.04, 0.96, round(0.8 / width) + 1)
    bumps = np.exp(-(((ranks - centres[:, None]) / width) ** 2) / 2)
    # Tails that are cut off cost no time.
    return np.asarray(bumps * (bumps > 0.08))


def _waves(ranks: Floats, frequency: float, phases: int) -> Floats:
    """Waves of so many half periods."""
    return np.cos(np.pi * (frequency * (ranks - 0.5) - np.arange(phases)[:, None] / phases))


def _plane_waves(ranks: Floats) -> Bank:
    """Checks and stripes. Each is a sum of four products of a cosine or a sine on either axis."""
    frequencies = np.arange(1.7, 0.55 * len(ranks) + 0.2, 1.4)
    profiles = np.vstack([_waves(ranks, frequency, 2) for frequency in frequencies])
    angles = np.pi * np.arange(4) / 4
    phases = np.column_stack([np.cos(angles), np.sin(angles)]).round(6)
    # These are the cosines and sines of the sum of two angles, and of their difference.
    oblique = np.array([[[1, 0, 0, -1], [0, 1, 1, 0]], [[1, 0, 0, 1], [0, -1, 1, 0]]])
    shapes = np.vstack([np.kron(phases, phases), *(phases @ oblique)]).reshape(-1, 2, 2)
    places = np.eye(len(frequencies) ** 2).reshape(-1, len(frequencies), len(frequencies))
    mix = [np.kron(place, shape).ravel() for place in places for shape in shapes]
    return Bank([profiles] * 2, np.array(mix))
