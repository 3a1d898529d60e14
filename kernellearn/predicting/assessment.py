"""What `kernellearn fit` reports: how well a model predicts, how far to trust it, and from what."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property, partial
from typing import Any

import numpy as np

from kernellearn import plots
from kernellearn.messages import counted, listed, printable, quoted
from kernellearn.predicting.holdout import Holdout
from kernellearn.predicting.scores import Chances, PredictedAmounts
from kernellearn.predicting.task import Task
from kernellearn.tables.summary import Section, Summary

_SCORES = {
    "rmse": "root mean square error",
    "mae": "mean absolute error",
    "r2": "R²",
    "accuracy": "accuracy",
    "log_loss": "log loss",
}
# A promise that is missed by so many standard errors, and by so much, is pointed out.
_CLEARLY, _NOTABLY = 3, 0.03
_LEAST_SHARE, _DAY = 0.005, timedelta(days=1)


@dataclass(frozen=True)
class Assessment:
    """A `model` of all rows of a `task`, with the test of models like it.

    Attributes:
        ours, plain: The predictions for the rows that were held out, and the baseline's. They are
            None if the rows are too few for that.
        leaks: The columns that give the target away.
    """

    task: Task
    model: Any
    holdout: Holdout
    confidence_level: float
    ours: PredictedAmounts | Chances | None
    plain: PredictedAmounts | Chances | None
    leaks: list[str]

    def __str__(self) -> str:
        return self.summary().as_text()

    @property
    def is_alarming(self) -> bool:
        """Whether the score is too good to be believed."""
        return bool(self.leaks)

    @cached_property
    def _columns(self) -> list[dict[str, Any]]:
        pairs = zip(self.model.columns_.items(), self.model.feature_importances_, strict=True)
        found = [
            {"name": n, "kind": kind, "importance": float(share)} for (n, kind), share in pairs
        ]
        return sorted(found, key=lambda column: -column["importance"])

    @cached_property
    def _structure(self) -> list[dict[str, Any]]:
        return [
            {
                "description": part.description,
                "share": float(part.share),
                "period": part.period / _DAY if isinstance(part.period, timedelta) else part.period,
            }
            for part in self.model.structure_
        ]

    @property
    def _notes(self) -> list[str]:
        return list(dict.fromkeys([*self.task.notes, *self.model.notes_]))

    def to_dict(self) -> dict[str, Any]:
        """The fields of the JSON report."""
        task, holdout = self.task, self.holdout
        tested = sum(map(len, holdout.parts))
        trust = self.ours.trust() if self.ours else {}
        return {
            "target": task.target,
            "task": "classes" if task.are_classes else "numbers",
            "rows": len(task.y),
            "holdout": {"by": holdout.by, "column": holdout.column, "rows": tested},
            "score": self.ours and self.ours.scores(),
            "baseline": self.plain and self.plain.scores(),
            **({} if task.are_classes else {"confidence_level": self.confidence_level}),
            **trust,
            "leaks": self.leaks,
            "columns": self._columns,
            "structure": self._structure,
            "notes": self._notes,
        }

    def summary(self) -> Summary:
        """The words and tables of the report."""
        task = self.task
        kind = f"{len(self.model.classes_):,} classes" if task.are_classes else "numbers"
        subject = f"{kind}, from {counted(len(task.y), 'row')} of {task.features.name}"
        columns = [
            [printable(c["name"], 40), c["kind"], f"{c['importance']:.0%}"]
            for c in self._columns
            if c["importance"] >= _LEAST_SHARE
        ]
        parts = [
            [f"{p['share']:.0%}", printable(p["description"].rpartition(", ")[0])]
            for p in self._structure
            if p["share"] >= _LEAST_SHARE or p["period"]
        ]
        sections = [
            self._scores(),
            Section("Columns that matter", ["column", "kind", "importance"], columns),
            Section("Structure found", ["variation", "part"], parts),
        ]
        headline = f"A model of {quoted(task.target)}"
        return Summary(headline, subject, self._findings(), sections, self._notes)

    def _scores(self) -> Section:
        plain = "the classes' shares" if self.task.are_classes else "the mean"
        ours, theirs = (found.scores() if found else {} for found in (self.ours, self.plain))
        rows = [[_SCORES[key], _shown(key, ours[key]), _shown(key, theirs[key])] for key in ours]
        return Section("On the rows held out", ["score", "model", f"baseline: {plain}"], rows)

    def _findings(self) -> list[str]:
        if self.ours is None or self.plain is None:
            return ["Too few rows or groups to hold any out, so the model is untested."]
        lines, trust = [f"Tested on {self.holdout}."], self.ours.trust()
        if self.leaks:
            lines.append(
                f"Leak? {listed(self.leaks)} alone gives the target away. If that is not known at "
                "the time of predicting, fit again with --ignore."
            )
        if isinstance(self.ours, Chances):
            key, promised, kept = "log_loss", trust["confidence"], self.ours.scores()["accuracy"]
            lines.append(
                f"It was {promised:.1%} sure on average, and right in {kept:.1%}; the calibration "
                f"error is {trust['calibration_error']:.3f}."
            )
        else:
            key, promised, kept = "rmse", self.confidence_level, trust["coverage"]
            lines.append(
                f"Its {100 * promised:g}% intervals covered {kept:.1%}, and their median "
                f"width is {_amount(trust['median_width'])}."
            )
        error = np.sqrt(promised * (1 - promised) / len(self.ours.y))
        if promised - (kept or 0) > max(_CLEARLY * error, _NOTABLY):
            lines.append("That is too sure: the rows held out differ from the others.")
        if (self.ours.scores()[key] or 0) >= (self.plain.scores()[key] or 0):
            lines.append("It predicted no better than the baseline, which uses no column.")
        return lines

    def pictures(self) -> list[tuple[plots.Panel, str]]:
        """The panels of the page, each with its caption."""
        drawn: list[tuple[plots.Panel, str]] = []
        if isinstance(self.ours, PredictedAmounts):
            coverages, target = self.ours.trust()["coverage_by_fifth"], self.task.target
            drawn += [
                (
                    partial(plots.predicted_and_seen, *self.ours, label=target),
                    "Rows held out, with their intervals. On the diagonal, a prediction was exact.",
                ),
                (
                    partial(plots.coverages, coverages, self.confidence_level),
                    "The intervals should cover as often for low predictions as for high ones.",
                ),
            ]
        elif self.ours:
            bins = np.array([[*row.values()] for row in self.ours.trust()["reliability"]]).T
            caption = "On the diagonal, the model is right as often as it is sure."
            drawn.append((partial(plots.reliability, *bins), caption))
        names, shares = zip(*((c["name"], c["importance"]) for c in self._columns), strict=True)
        caption = "How far the prediction moves when one column changes and the others stay."
        return [*drawn, (partial(plots.importances, names, shares), caption)]


def _shown(key: str, value: float | None) -> str:
    if value is None:
        return "-"
    if key == "accuracy":
        return f"{value:.1%}"
    return f"{value:z.3f}" if key in ("r2", "log_loss") else _amount(value)


def _amount(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.3g}"
