"""A batch as one list of readings: each column's level, spread and shares, and their relations.

All but the levels and the shares are taken about the batch's own means, so that an ordinary day's
shift in one column does not move them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kernellearn.arrays import Floats, Indices, Mask
from kernellearn.columns.column import Column
from kernellearn.streams.watching import moments
from kernellearn.streams.watching.gauges import BLANK, NEW, Gauge
from kernellearn.streams.watching.relations import FOLDS, Relations

SHARES = ("blank", "new", "unfamiliar", "share")
_SHAPES = ("spread", "skew", "peak", "relation", "pair")
_BUMPS = np.array([-1.5, 0, 1.5])[:, None]
_MOST_PAIRED, _MOST_FEATURES, _FITTED_ROWS = 64, 1200, 20_000
_INDICATORS, _PAIRED_INDICATORS, _LEAST_PAIRED_SHARE = 12, 3, 0.1
# The fewest rows from which a reading means anything.
_FEWEST = {"spread": 4, "repeats": 4, "relation": 8, "pair": 8, "skew": 20, "peak": 20}
FEWEST_FOR_BOUNDS = 8
_COLLAPSED, _FAR = 0.1, 0.5
# One over each reading's standard deviation in one row, if the scores are normal.
_PRECISIONS = {"skew": 3.85, "peak": 8.2}


class Channel(NamedTuple):
    """What one reading measures.

    Attributes:
        columns: The positions of the gauges that it concerns.
        parts: Which of each one's numbers or common labels.
    """

    kind: str
    columns: tuple[int, ...]
    parts: tuple[int, ...] = ()


class GaugedRows(NamedTuple):
    """A table as the gauges see it. Each field has a row of values for each variable."""

    blanks: Mask
    numbers: Floats
    scores: Floats
    codes: Indices

    def between(self, start: int, stop: int) -> "GaugedRows":
        """Some of the table's rows."""
        return GaugedRows(*(part[:, start:stop] for part in self))  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class Channels:
    """The fitted way from a batch to its readings.

    Attributes:
        paired: Which of the `_features` are correlated two by two.
        kept: Which of all readings are watched. The reference must have shown enough of each.
        usual: The reference's reading of each of those.
        totals: The rows behind that.
        extremes: The lowest and the highest reading in any of its batches.
        most: The rows behind each in the largest batches. Larger ones count as no more precise.
    """

    gauges: tuple[Gauge, ...]
    paired: Indices
    relations: Relations
    kept: Indices
    usual: Floats
    totals: Floats
    extremes: Floats
    most: Floats

    @classmethod
    def of(
        cls, columns: Mapping[str, Column], opaque: Sequence[str], edges: Indices
    ) -> "tuple[Channels, Floats, Floats]":
        """The channels; and for the reference's batches, their readings and the rows behind each.

        Args:
            columns: The reference.
            opaque: The columns of which only the blanks are watched.
            edges: The first row of each batch, and then the number of rows.
        """
        batches = np.repeat(np.arange(len(edges) - 1), np.diff(edges))
        fits = [
            (Gauge(name, "opaque"), np.empty((len(batches), 0)), None)
            if name in opaque
            else Gauge.of(name, column, batches)
            for name, column in columns.items()
        ]
        nothing = np.empty(0)
        unfitted = Relations((), np.empty((FOLDS, 2, 0, 0)))
        self = cls(
            tuple(fit[0] for fit in fits), np.arange(0), unfitted, np.arange(0), *[nothing] * 4
        )
        codes = [fit[2] for fit in fits if fit[2] is not None]
        table = self._rows(columns, [fit[1] for fit in fits], codes)
        parts = [table.between(start, stop) for start, stop in pairwise(edges)]
        self = self._with_relations(parts)
        readings, rows = np.stack([self._read(*each) for each in enumerate(parts)], axis=1)
        is_unfamiliar = np.array([channel.kind == "unfamiliar" for channel in self._all])
        readings[: len(parts) // 5, is_unfamiliar] = np.nan
        # The shares of a column's few numbers say all that their spread would.
        is_coded = [c.kind == "spread" and self.gauges[c.columns[0]].labels for c in self._all]
        readings[:, np.array(is_coded, bool)] = np.nan
        rows[np.isnan(readings)] = np.nan
        kept = np.flatnonzero(np.isnan(rows).mean(axis=0) <= 0.4)
        readings, rows = readings[:, kept], rows[:, kept]
        totals = np.nansum(rows, axis=0)
        usual = np.nansum(readings * rows, axis=0) / totals
        most = -np.sort(-rows, axis=0)[len(rows) // 20]
        extremes = np.array([np.nanmin(readings, axis=0), np.nanmax(readings, axis=0)])
        self = replace(self, kept=kept, usual=usual, totals=totals, extremes=extremes, most=most)
        return self, readings, rows

    @cached_property
    def watched(self) -> list[Channel]:
        """What each reading measures."""
        return [self._all[at] for at in self.kept]

    def in_other_units(self, readings: Floats) -> Indices:
        """The levels that lie out of all bounds, or are new while their spread has collapsed."""
        levels, spreads, low, high = self._bounds
        own, (lowest, highest) = readings[levels], self.extremes[:, levels]
        is_narrow = readings[spreads] < _COLLAPSED * self.extremes[0, spreads]
        is_new = (own < lowest) | (own > highest)
        return np.asarray(levels[(own < low) | (own > high) | (is_narrow & is_new)])

    @cached_property
    def _bounds(self) -> tuple[Indices, Indices, Floats, Floats]:
        """The levels of many values, the spread that goes with each, and its two bounds."""
        places = {channel: at for at, channel in enumerate(self.watched)}
        found = [
            (places[level], at, *self.gauges[level.columns[0]].scales[level.parts[0]].plausible)
            for at in self._of["spread"]
            if self.most[at] >= FEWEST_FOR_BOUNDS
            for level in [self.watched[at]._replace(kind="level")]
        ]
        levels, spreads, low, high = np.reshape(found, (-1, 4)).T
        return levels.astype(int), spreads.astype(int), low, high

    def distorted(self, readings: Floats) -> Mask:
        """The readings that only echo a level far beyond the reference's, where scores bend."""
        levels, found = self._of["level"], np.zeros(len(readings), bool)
        lowest, highest = self.extremes[:, levels]
        is_far = np.maximum(lowest - readings[levels], readings[levels] - highest) > _FAR
        if far := {self.watched[at].columns[0] for at in levels[is_far]}:
            found[:] = [c.kind in _SHAPES and not far.isdisjoint(c.columns) for c in self.watched]
        return found

    def read(self, columns: Mapping[str, Column], turn: int) -> tuple[Floats, Floats]:
        """The readings of the batch with this number, and the rows behind each; NaN for none."""
        numbers = [g.numbers(columns[g.name]) for g in self.gauges if g.scales]
        codes = [g.labels(columns[g.name]) for g in self.gauges if g.labels]
        readings, rows = self._read(turn, self._rows(columns, numbers, codes))[:, self.kept]
        return readings, np.where(np.isnan(readings), np.nan, rows)

    def steadied(self, readings: Floats, rows: Floats, *, is_own: bool) -> tuple[Floats, Floats]:
        """Values whose sampling variance is about one over the rows that come with them.

        `is_own` says that the batches belong to the reference.
        """
        values, counted, kinds = readings * self._precisions, np.minimum(rows, self.most), self._of
        at = kinds["spread"]
        values[..., at] *= 2**0.5 / np.maximum(self.usual[at], 0.05)
        values[..., kinds["repeats"]] = 2 * np.arcsin(np.sqrt(readings[..., kinds["repeats"]]))
        for at in (kinds["relation"], kinds["pair"]):
            values[..., at] = np.arctanh(0.999 * readings[..., at])
        at = np.concatenate([kinds[kind] for kind in SHARES])
        own = rows[..., at] * is_own
        others = np.maximum(self.totals[at] - own, 1)
        usual = (self.usual[at] * self.totals[at] - readings[..., at] * own) / others
        values[..., at] = moments.root_deviance(
            readings[..., at], counted[..., at], usual.clip(0, 1), others
        )
        return values, counted

    @cached_property
    def _of(self) -> dict[str, Indices]:
        kinds = np.array([channel.kind for channel in self.watched])
        return {kind: np.flatnonzero(kinds == kind) for kind in ("level", *SHARES, *_FEWEST)}

    @cached_property
    def _precisions(self) -> Floats:
        return np.array([_PRECISIONS.get(channel.kind, 1.0) for channel in self.watched])

    @cached_property
    def _numeric(self) -> list[tuple[int, int]]:
        """The gauge and the part of each row of `Rows.numbers`."""
        return [(at, part) for at, g in enumerate(self.gauges) for part in range(len(g.scales))]

    @cached_property
    def _labelled(self) -> list[tuple[int, int, bool]]:
        """For each row of `Rows.codes`: its gauge, its common labels, and whether it is open."""
        labels = enumerate(gauge.labels for gauge in self.gauges)
        return [(at, own.count, own.is_open) for at, own in labels if own]

    @cached_property
    def _smooth(self) -> Indices:
        """The rows of `Rows.numbers` that are whole columns, with many values."""
        gauges = (self.gauges[at] for at, _ in self._numeric)
        return np.flatnonzero([len(g.scales) == 1 and not g.labels for g in gauges])

    @cached_property
    def _layout(self) -> list[tuple[int, int]]:
        """The gauge and the part of each of the `_features`. The part of a bump is -1."""
        labels = [(at, code) for at, count, _ in self._labelled for code in range(count)]
        bumps = [(self._numeric[row][0], -1) for row in self._smooth for _ in _BUMPS]
        layout = self._numeric + [(at, code) for at, code in labels if code < _INDICATORS] + bumps
        return layout[:_MOST_FEATURES]

    @cached_property
    def _pairs(self) -> tuple[Indices, ...]:
        owners = np.array([self._layout[at][0] for at in self.paired], int)
        return np.nonzero(np.triu(owners[:, None] != owners))

    @cached_property
    def _all(self) -> list[Channel]:
        """Every reading, in the order of `_read`."""
        numeric = [((at,), (part,)) for at, part in self._numeric]
        channels = [Channel("blank", (at,)) for at in range(len(self.gauges))]
        channels += [Channel(kind, *each) for kind in ("level", "spread") for each in numeric]
        for kind in ("skew", "peak", "repeats"):
            channels += [Channel(kind, *numeric[row]) for row in self._smooth]
        for at, count, is_open in self._labelled:
            channels.append(Channel("unfamiliar" if is_open else "new", (at,)))
            channels += [Channel("share", (at,), (code,)) for code in range(count)]
        channels += [Channel("relation", columns) for columns in self.relations.columns]
        pairs = np.transpose([self.paired[side] for side in self._pairs])
        return channels + [
            Channel("pair", *zip(self._layout[a], self._layout[b], strict=True)) for a, b in pairs
        ]

    @cached_property
    def _fewest(self) -> Floats:
        return np.array([_FEWEST.get(channel.kind, 1) for channel in self._all], float)

    def _rows(
        self, columns: Mapping[str, Column], numbers: list[Floats], codes: list[Indices]
    ) -> GaugedRows:
        blanks = np.array([columns[gauge.name].missing for gauge in self.gauges])
        count = blanks.shape[1]
        values = np.concatenate([np.empty((0, count)), *(part.T for part in numbers)])
        scales = (scale for gauge in self.gauges for scale in gauge.scales)
        scores = np.array([scale(row) for scale, row in zip(scales, values, strict=True)])
        return GaugedRows(blanks, values, scores.reshape(-1, count), np.reshape(codes, (-1, count)))

    def _features(self, table: GaugedRows) -> Floats:
        """Each column's kernel features: its scores, its labels' indicators, and three bumps."""
        count = table.blanks.shape[1]
        indicators = [
            np.where(codes == BLANK, np.nan, codes == np.arange(min(common, _INDICATORS))[:, None])
            for codes, (_, common, _) in zip(table.codes, self._labelled, strict=True)
        ]
        smooth = table.scores[self._smooth[: _MOST_FEATURES // len(_BUMPS)], None]
        bumps = np.exp(-0.5 * (smooth - _BUMPS) ** 2).reshape(-1, count)
        return np.concatenate([table.scores, *indicators, bumps])[:_MOST_FEATURES]

    def _with_relations(self, parts: list[GaugedRows]) -> "Channels":
        owners = np.array([at for at, _ in self._layout], int)
        grams, rows = np.zeros((FOLDS, len(owners), len(owners))), 0
        means = np.zeros(len(owners))
        for turn, part in enumerate(parts):
            features, mean, _ = moments.centred(
                self._features(part.between(0, _FITTED_ROWS // len(parts) + 8))
            )
            grams[turn % FOLDS] += features @ features.T
            rows, means = rows + features.shape[1], means + np.nan_to_num(mean) / len(parts)
        shares = np.minimum(means, 1 - means)
        paired = [
            at
            for at, (owner, part) in enumerate(self._layout)
            if 0 <= part < _PAIRED_INDICATORS
            and (
                at < len(self._numeric)
                or (not self.gauges[owner].scales and shares[at] > _LEAST_PAIRED_SHARE)
            )
        ]
        relations = Relations.of(grams, rows, owners)
        return replace(self, paired=np.array(paired[:_MOST_PAIRED], int), relations=relations)

    def _read(self, turn: int, table: GaugedRows) -> Floats:
        """Every reading, and the rows behind each."""
        size, smooth = table.blanks.shape[1], self._smooth
        scores, means, counts = moments.centred(table.scores)
        spreads = np.sqrt(np.sum(scores**2, axis=1) / np.maximum(counts - 1, 1))
        standard = scores[smooth] / np.where(spreads > 1e-9, spreads, np.nan)[smooth, None]
        bumps, some = np.exp(-0.5 * standard**2), np.maximum(counts[smooth], 1)
        parts = [
            (table.blanks.mean(axis=1), np.full(len(table.blanks), size)),
            (means, counts),
            (spreads, counts),
            (np.sum(standard * bumps, axis=1) / some, counts[smooth]),
            # A blank has the score 0, and so added 1.
            ((bumps.sum(axis=1) - (size - some)) / some, counts[smooth]),
            (
                moments.equal_pairs(table.numbers[smooth]) / np.maximum(some * (some - 1) / 2, 1),
                some,
            ),
        ]
        for codes, (_, common, _) in zip(table.codes, self._labelled, strict=True):
            tally = np.bincount(codes - NEW, minlength=common - NEW)
            filled = size - tally[BLANK - NEW]
            shares = np.append(tally[0], tally[-NEW:]) / max(filled, 1)
            parts.append((shares, np.full(len(shares), filled)))
        features = self._features(table)
        centred = moments.centred(features)[0]
        targets = [columns[0] for columns in self.relations.columns]
        if targets:
            parts.append(
                (self.relations(centred.T, turn), size - table.blanks[targets].sum(axis=1))
            )
        correlations, shared = moments.correlations(
            centred[self.paired], ~np.isnan(features[self.paired])
        )
        parts.append((correlations[self._pairs], shared[self._pairs]))
        found = np.array([np.concatenate(side) for side in zip(*parts, strict=True)])
        found[0, found[1] < self._fewest] = np.nan
        return found
