"""A metric's multiplicative steps on the evidence: first one scale a column, then a full matrix."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from kernellearn.families.standardised import typical_distance
from kernellearn.families.tuning import (
    FIRST_AMPLITUDE,
    SCALE_STEP,
    WEIGHT_STEP,
    Array,
    KernelBlock,
    Tunable,
)
from kernellearn.kernels.base import Kernel
from kernellearn.kernels.geometry import Geometry, RadialForm
from kernellearn.pairs.prepared import tabulate
from kernellearn.pairs.table_loops import add_tabulated
from kernellearn.pairs.tiles import rough_separations
from kernellearn.samples import Floats, Sample
from kernellearn.solvers.evidence import growth, turn

# With more columns than this, a full matrix has more entries than any table can support.
_MOST_TURNED = 200
# The step, in the logarithm of the distance, by which the profile is differentiated.
_STEP = 1e-5


@dataclass(frozen=True)
class ClimbingMetric(Tunable):
    """`amplitude` times a profile of the distance between standardised rows, mapped by `place`.

    Attributes:
        profile, steepness: Tables of the profile, and of minus its derivative in the separation.
        place: A scale for each column, or a matrix.
        kernels: Gives the `parts` at a place.
    """

    geometry: Geometry
    profile: Array
    steepness: Array
    standardised: Callable[[Sample], Floats]
    kernels: Callable[[Floats], list[Kernel]]
    may_turn: bool
    place: Floats
    amplitude: float = FIRST_AMPLITUDE

    @classmethod
    def of(
        cls,
        form: RadialForm,
        standardised: Callable[[Sample], Floats],
        kernels: Callable[[Floats], list[Kernel]],
        points: Sample,
        kind: str,
    ) -> "ClimbingMetric":
        """With all columns alike, and the typical distance between the `points` at 1."""
        geometry, standard = Geometry(form.geometry.metric), standardised(points[:200])

        def steepness(r: Floats) -> Floats:
            fall = (form.at(r) - form.at(r * (1 + _STEP))) / (_STEP * geometry.power)
            return fall / np.where(r > 0, r**geometry.power, np.inf)

        width = standard.shape[1]
        place = np.full(width, 1 / typical_distance(standard, str(geometry.metric)))
        may_turn = kind == "full" and 1 < width <= _MOST_TURNED
        tables = tabulate(form.at), tabulate(steepness)
        return cls(geometry, *tables, standardised, kernels, may_turn, place)

    def on(self, points: Sample) -> KernelBlock:
        standard, squared = self.standardised(points), self.geometry.power == 2
        mapped = standard * self.place if self.place.ndim == 1 else standard @ self.place.T
        positions = np.ascontiguousarray(mapped.clip(-1e15, 1e15), np.float32)
        separations = rough_separations(self.geometry, positions, positions)
        gram, steepness = np.zeros((2, *separations.shape), np.float32)
        for total, table in (gram, self.profile), (steepness, self.steepness):
            add_tabulated(total, separations, squared, table * np.float32(self.amplitude))

        def slopes(matrix: Array) -> Floats:
            steep = np.multiply(matrix, steepness, out=separations)
            if squared:
                pulls = 2 * (steep @ positions - steep.sum(axis=1)[:, None] * positions)
                along = (
                    np.sum(positions * pulls, 0) if self.place.ndim == 1 else positions.T @ pulls
                )
            else:
                along = [
                    -np.vdot(steep, np.abs(column[:, None] - column)) for column in positions.T
                ]
            return np.append(np.asarray(along, np.float64), np.vdot(matrix, gram))

        return KernelBlock(gram, slopes)

    def stepped(self, explained: Floats, spent: Floats) -> Tunable:
        gain, cost = (side[:-1].reshape(self.place.shape) for side in (explained, spent))
        if self.place.ndim == 1:
            place = self.place * growth(gain, cost, *SCALE_STEP) ** (1 / self.geometry.power)
        else:
            place = turn(gain, cost) @ self.place
        amplitude = self.amplitude * float(growth(explained[-1], spent[-1], WEIGHT_STEP[0]))
        return replace(self, place=place, amplitude=amplitude)

    def parts(self) -> list[Kernel]:
        return self.kernels(self.place)

    def loosened(self) -> Tunable:
        return replace(self, place=np.diag(self.place), may_turn=False) if self.may_turn else self
