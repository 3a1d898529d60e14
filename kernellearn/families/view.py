"""A family on some columns only."""

from dataclasses import dataclass, replace
from typing import Any

from kernellearn.families.base import Family, Maxima, Score, Selection, Settings, Traits
from kernellearn.kernels.base import Columns, Kernel, View
from kernellearn.pairs.functional import LinearFunctional
from kernellearn.pairs.resampled import ResampledFunctional
from kernellearn.samples import Sample


class Viewable(Family):
    """Base of the families that can be put on some columns, as kernels can."""

    def on(self, columns: object) -> Family:
        """This family on some columns only: positions, a slice, or names in a data frame."""
        return FamilyView(self, Columns.of(columns))


@dataclass(frozen=True, repr=False)
class FamilyView(Family):
    """What `family.on(columns)` gives."""

    family: Family
    view: Columns

    def __repr__(self) -> str:
        return f"{self.family!r}.on({self.view!r})"

    @property
    def traits(self) -> Traits:
        return self.family.traits

    def select(self, objective: LinearFunctional, settings: Settings) -> Selection:
        return self._viewed(self.family.select(objective.on(self._choice), settings))

    def select_each(self, resampled: ResampledFunctional, settings: Settings) -> Maxima:
        return self.family.select_each(resampled.on(self._choice), settings)

    def search(self, score: Score, settings: Settings) -> Selection:
        return self._viewed(self.family.search(score.on(self._choice), settings))

    def representatives(self, points: Sample, count: int) -> list[Kernel]:
        return [self._wrap(k) for k in self.family.representatives(self.view(points), count)]

    @property
    def _choice(self) -> Any:
        return self.view.choice

    def _wrap(self, kernel: Kernel) -> Kernel:
        return View(kernel, self.view)

    def _viewed(self, found: Selection) -> Selection:
        return replace(
            found,
            kernel=self._wrap(found.kernel),
            prior=found.prior and found.prior.wrapped(self._wrap),
            alternatives=[self._viewed(other) for other in found.alternatives],
        )
