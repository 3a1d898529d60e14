"""More than two parts of one table, compared pair by pair."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pandas as pd

from kernellearn import plots
from kernellearn.columns.table import Table
from kernellearn.errors import InputError
from kernellearn.inference.several import pairs_of
from kernellearn.messages import counted, printable
from kernellearn.tables.explanation import compare_pairs
from kernellearn.tables.preparation import prepare
from kernellearn.tables.result import SCHEMA_VERSION, Comparison
from kernellearn.tables.settings import ComparisonSettings
from kernellearn.tables.summary import Section, Summary, pvalue_line

_MOST_PAIRS, _MOST_PAIRS_LEARNED = 200, 6
# What all pairs have in common stands once in the JSON, not in each pair.
_COMMON = ("alpha", "min_auc", "min_share", "strict", "left_out")


@dataclass(frozen=True)
class PairwiseComparison:
    """Which of several tables differ from which.

    Attributes:
        names: What the tables are called.
        sizes: Their numbers of rows.
        control: The name of the table with which the others were compared, or None for all pairs.
        pairs: A comparison for each pair, strongest first. P-values are adjusted over the pairs.
        notes: Every guess and omission.
    """

    names: list[str]
    sizes: list[int]
    control: str | None
    pairs: list[Comparison] = field(repr=False)
    notes: list[str]

    @property
    def different(self) -> bool:
        """Whether any pair differs."""
        return any(pair.different for pair in self.pairs)

    def __str__(self) -> str:
        return self._summary().as_text()

    def to_dict(self) -> dict[str, Any]:
        """The plain values that the JSON holds."""
        pairs, once = [pair.to_dict() for pair in self.pairs], {*_COMMON, "schema_version"}
        return {
            "schema_version": SCHEMA_VERSION,
            "different": self.different,
            "pvalue": self.pairs[0].pvalue,
            "names": self.names,
            "sizes": self.sizes,
            "control": self.control,
            "pairs": [{key: pair[key] for key in pair if key not in once} for pair in pairs],
            "notes": self.notes,
            **{key: pairs[0][key] for key in _COMMON},
        }

    def to_frame(self) -> pd.DataFrame:
        """The pairs' frames, one below another, with the two tables' names as `x` and `y`."""
        frames = {pair.names: pair.to_frame() for pair in self.pairs}
        return pd.concat(frames, names=["x", "y"]).reset_index(["x", "y"]).reset_index(drop=True)

    def heat_map(self) -> plots.Panel:
        """Each pair's AUC, with a mark on the pairs that differ significantly."""
        cells = {(_value(p.names[0]), _value(p.names[1])): (p.auc, p.pvalue) for p in self.pairs}
        labels, alpha = list(map(_value, self.names)), self.pairs[0].alpha
        return partial(plots.pair_map, labels, cells, title="AUC", low=0.5, alpha=alpha)

    def _summary(self) -> Summary:
        best, count = self.pairs[0], sum(pair.different for pair in self.pairs)
        column = self.names[0].partition(" = ")[0]
        against = "in all pairs" if self.control is None else f"each against {self.control}"
        findings = [
            pvalue_line(best.pvalue, best.n_resamples),
            f"{count:,} of {counted(len(self.pairs), 'pair')} differ{'s' * (count == 1)}",
        ]
        rows = [
            [
                _versus(pair),
                f"{pair.pvalue:.3g}",
                f"{pair.auc:.3f}",
                "yes" if pair.different else "no",
                _strongest(pair),
            ]
            for pair in self.pairs
        ]
        header = ["pair", "adjusted p", "AUC", "different", "strongest change"]
        significant = sum(pair.pvalue <= best.alpha for pair in self.pairs)
        sizes = ", ".join(
            f"{_value(n)} ({s:,})" for n, s in zip(self.names, self.sizes, strict=True)
        )
        return Summary(
            next((pair for pair in self.pairs if pair.different), best)._headline(),
            f"{len(self.names)} values of {column}, {against}",
            [*findings, f"Rows: {sizes}"],
            [Section("Pairs, strongest first", header, rows, significant, shown=len(rows))],
            self.notes,
            best.alpha,
        )


def _value(name: str) -> str:
    return name.partition(" = ")[2] or name


def _versus(pair: Comparison) -> str:
    values = list(map(_value, pair.names))
    short = [printable(value, 24) for value in values]
    return " v ".join(short if short[0] != short[1] else values)


def _strongest(pair: Comparison) -> str:
    if (column := pair.columns[0]).pvalue <= pair.alpha:
        return f"{printable(column.name, 40)}: {column.description}"
    if pair.subsets:
        return str(pair.subsets[0].description)
    return "in the joint distribution" if pair.joint_only else ""


def compare_parts(
    tables: Sequence[Table], settings: ComparisonSettings, *, with_control: bool
) -> PairwiseComparison:
    """Compare all pairs of `tables`, which have the same columns, or the first with each other.

    Each pair is permuted by itself, so its level holds while other tables differ.
    """
    places = pairs_of(range(len(tables)), 0 if with_control else None)
    if len(places) > _MOST_PAIRS:
        raise InputError(
            f"{len(tables):,} values make {len(places):,} pairs, and the limit is {_MOST_PAIRS}. "
            "Pick some with --values, name a --control, or choose a coarser column."
        )
    prepared = prepare(tables, settings)
    pairs = [prepared.pair(*place) for place in places]
    # A gate on the AUC must not pass because a quicker classifier was used.
    learn = len(places) <= _MOST_PAIRS_LEARNED or settings.min_auc is not None
    results = compare_pairs(pairs, settings, learn)
    notes = [*prepared.notes, *_notes_of_pairs(results)]
    if not learn:
        notes.append(
            "With this many pairs, the AUCs come from the quick Parzen classifiers. Compare two "
            "values with --values for the learned one."
        )
    results.sort(key=lambda result: (result.pvalue, -result.auc))
    names = [table.name for table in tables]
    control = names[0] if with_control else None
    return PairwiseComparison(names, list(map(len, tables)), control, results, notes)


def _notes_of_pairs(results: Sequence[Comparison]) -> list[str]:
    """Each note once, with its pairs. Of notes that differ only in figures, the first stands."""
    alike = defaultdict(list)
    for result in results:
        for note in result.notes:
            alike[re.sub(r"[\d,.]+", "", note)].append((note, _versus(result)))
    notes = []
    for (note, pair), *others in alike.values():
        everywhere = len(others) == len(results) - 1 and all(note == other for other, _ in others)
        more = f", and likewise for {counted(len(others), 'other pair')}" * bool(others)
        notes.append(note if everywhere else f"For {pair}{more}: {note}")
    return notes
