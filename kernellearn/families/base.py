"""What a family of kernels is."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Literal, Protocol, TypeAlias, TypeVar, cast

import numpy as np

from kernellearn.arguments import Frozen
from kernellearn.families.priors import Prior
from kernellearn.kernels.base import Kernel
from kernellearn.pairs.functional import LinearFunctional
from kernellearn.pairs.resampled import ResampledFunctional, ResampledValues
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Sample

T = TypeVar("T")
Status: TypeAlias = Literal["optimal", "boundary", "local"]


@dataclass(frozen=True)
class Settings:
    """How to search. See `generalized_mmd` for `solver`, `tol` and `rng`.

    Attributes:
        cache: Where a family keeps work that its next selection on the same points can reuse.
        quick: Whether a good kernel near the earlier selections will do, without a bound.
        allow_unbounded: Whether to take the best kernel within a hull's `max_norm`, though the
            functional would grow without end beyond it.
    """

    solver: str = "auto"
    tol: float = 1e-6
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))
    cache: dict[Hashable, Any] = field(default_factory=dict, repr=False)
    quick: bool = False
    allow_unbounded: bool = False

    def remember(self, family: "Family", points: Sample, prepare: Callable[..., T]) -> T:
        """`prepare(points, self)`, worked out only once for this family and these points."""
        if (key := (id(family), id(points))) not in self.cache:
            # Holding both objects keeps their identities from being reused.
            self.cache[key] = prepare(points, self), family, points
        return cast(T, self.cache[key][0])


@dataclass(frozen=True)
class Selection:
    """A family's best kernel for one functional, with the certificate.

    Attributes:
        value: The functional at `kernel`, to float64 accuracy.
        weights: One for each member of a hull; a single 1 for other families.
        upper_bound: No kernel of the family has a larger value; infinite if none is proven.
        status: "boundary" if `kernel` lies at a limit of the family, and "local" if nothing is
            proven. No other word is taken on trust: a result's status is the `verdict`.
        solver: What ran.
        parameters: What tells `kernel` from the family's other kernels, such as its "columns".
        alternatives: Other good kernels of the family that were met on the way. Learning needs
            fewer rounds with them.
        slack: A gap that counts as closed, though it may be large beside a `value` near 0.
        prior: The member that this kernel seeds, if the evidence is to refine one.
    """

    kernel: Kernel
    value: float
    weights: Floats
    upper_bound: float
    status: str
    solver: str
    parameters: Mapping[str, Any] = field(default_factory=dict)
    alternatives: Sequence["Selection"] = field(default=(), repr=False)
    slack: float = 0.0
    prior: Prior | None = field(default=None, repr=False)

    def verdict(self, tol: float) -> Status:
        """The status of a result. Nothing else calls one optimal."""
        gap, allowed = abs(self.upper_bound - self.value), max(tol * abs(self.value), self.slack)
        if self.status == "local" or not gap <= allowed < math.inf:
            return "local"
        return "boundary" if self.status == "boundary" else "optimal"

    @classmethod
    def only(cls, kernel: Kernel, value: float) -> "Selection":
        """The answer of a family that has no other kernel."""
        return cls(kernel, value, np.ones(1), value, "interior", "none")

    @classmethod
    def local(cls, kernel: Kernel, value: float, solver: str, **parameters: Any) -> "Selection":
        """An answer without a certificate."""
        return cls(kernel, float(value), np.ones(1), math.inf, "local", solver, parameters)


@dataclass(frozen=True, eq=False)
class Curve:
    """The MMD² by bandwidth. It unpacks as `bandwidths`, `observed`, `low` and `high`.

    Attributes:
        bandwidths: Rising bandwidths.
        measure: Gives the other three as rows. It is called when the curve is first read, since
            that may take longer than the test did.
    """

    bandwidths: Floats
    measure: Callable[[], Floats] = field(repr=False)

    def __iter__(self) -> Iterator[Floats]:
        return iter((self.bandwidths, *self._lines))

    @property
    def observed(self) -> Floats:
        """The value on the observed split at each bandwidth."""
        return self._lines[0]

    @property
    def low(self) -> Floats:
        """The 2.5% quantile over the resamples."""
        return self._lines[1]

    @property
    def high(self) -> Floats:
        """The 97.5% quantile."""
        return self._lines[2]

    @staticmethod
    def lines_of(values: Floats) -> Floats:
        """What `measure` gives, from a row of values for each bandwidth, the observed one first."""
        resampled = values[:, 1:] if values.shape[1] > 1 else values
        return np.vstack([values[:, 0], np.quantile(resampled, [0.025, 0.975], axis=1)])

    @cached_property
    def _lines(self) -> list[Floats]:
        return list(self.measure())


@dataclass(frozen=True)
class Maxima:
    """A family's largest value of a functional under each resample: `offset + deviations`.

    Attributes:
        deviations: One value for each resample. They are kept apart from the shared `offset`,
            beside which they may be too small for float64 to hold.
        rounding: The rounding error of each value. Values closer than that are tied.
        curve: The values on the way, if the family was searched along one bandwidth.
    """

    deviations: Floats
    rounding: Floats
    offset: float = 0.0
    curve: Curve | None = None

    @property
    def values(self) -> Floats:
        """The maxima themselves."""
        return self.offset + self.deviations

    @classmethod
    def of_each(cls, sums: ResampledValues) -> list["Maxima"]:
        """Those of each kernel on its own."""
        return [
            cls(deviations, np.full(len(deviations), rounding), float(offset))
            for offset, deviations, rounding in zip(*sums, strict=True)
        ]

    @staticmethod
    def stacked(parts: Sequence["Maxima"]) -> ResampledValues:
        """A row for each of `parts`."""
        rows = [(part.offset, part.deviations, part.rounding) for part in parts]
        return ResampledValues(*map(np.array, zip(*rows, strict=True)))

    @classmethod
    def highest(cls, parts: Sequence["Maxima"]) -> "Maxima":
        """Those of the union of some families."""
        offset = max(part.offset for part in parts)
        _, deviations, rounding = cls.stacked(parts).rebased(offset)
        best = deviations.argmax(axis=0), np.arange(deviations.shape[1])
        return cls(deviations[best], rounding[best], offset)


class BandwidthRange(Protocol):
    """What `Bandwidths` shows of itself: one `kernel`, between two `ends`."""

    @property
    def kernel(self) -> Kernel: ...

    @property
    def ends(self) -> tuple[float, float]: ...

    def at(self, bandwidths: Floats) -> list[Kernel]: ...


@dataclass(frozen=True)
class Traits:
    """What the rest of the package may know of a family, in place of asking for its type.

    Attributes:
        members: What a hull mixes, in the order of its weights. Other families have none.
        with_members: Makes the same hull, with the same constraints, of other members.
        signed: Whether a hull's weights may be negative.
        capped: Whether they are kept below 1.
        constrained: Whether the user has put further constraints on them.
        bandwidths: If the family is one kernel over a range of bandwidths, that range.
        depends_on_sample: Whether the set of kernels changes with the points.
        memorizes: Whether it holds bandwidths down to 0, at which a kernel tells all rows apart.
        reads_tables: Whether its kernels take categories and blanks, as `Sample.coded` has them.
        has_priors: Whether its answers to the evidence come with priors.
    """

    members: Sequence["Kernel | Family"] = ()
    with_members: Callable[[Sequence[Any]], "Family"] | None = None
    signed: bool = False
    capped: bool = False
    constrained: bool = False
    bandwidths: BandwidthRange | None = None
    depends_on_sample: bool = False
    memorizes: bool = False
    reads_tables: bool = False
    has_priors: bool = False


class Score(ABC):
    """A function of the kernel on some points, to be maximised."""

    linear: ClassVar[bool] = False

    @property
    @abstractmethod
    def points(self) -> Sample:
        """The points."""

    @property
    @abstractmethod
    def runner(self) -> Runner:
        """Where the work runs."""

    @property
    @abstractmethod
    def cost(self) -> float:
        """About how many nanoseconds one value takes. It follows from the size alone."""

    @abstractmethod
    def values(self, kernels: Sequence[Kernel]) -> Floats:
        """The score of each kernel."""

    @abstractmethod
    def tangent(self, kernel: Kernel) -> tuple[float, LinearFunctional]:
        """A constant and a functional whose sum is the score, to first order around `kernel`."""

    @abstractmethod
    def best_in(self, family: "Family", settings: Settings) -> Selection:
        """The best kernel of another family, such as the one inside `ColumnSubsets`."""

    @abstractmethod
    def on(self, columns: Sequence[int]) -> "Score":
        """The same score, for kernels that see only these columns."""


class Family(Frozen, ABC):
    """A set of kernels to choose from.

    A family answers one question: which of its kernels maximises a linear functional, and with
    what bound? Beside that it lists representatives, and searches its own parameters. A subclass
    is a frozen dataclass that defines `select` and `representatives`; the rest has defaults.
    """

    @abstractmethod
    def select(self, objective: LinearFunctional, settings: Settings) -> Selection:
        """The kernel at which `objective`, which is linear in the kernel, is largest."""

    def select_each(self, resampled: ResampledFunctional, settings: Settings) -> Maxima:
        """The value of `select` under each resample. Override it where there is a faster way.

        A test is exact only if no resample is treated differently for its place in the order.
        """
        seed, values = settings.rng.integers(2**63), np.empty(len(resampled))
        for at in resampled.runner.track(range(len(resampled)), "resamples"):
            afresh = Settings(settings.solver, settings.tol, np.random.default_rng(seed))
            values[at] = self.select(resampled.functional(at), afresh).value
        return Maxima(values, np.full(len(resampled), 1e-12 * np.abs(values).max()))

    @abstractmethod
    def representatives(self, points: Sample, count: int) -> list[Kernel]:
        """Kernels of the family that spread over it, about `count` if it is a continuum.

        They may depend on the pooled `points`, but not on their order.
        """

    def search(self, score: Score, settings: Settings) -> Selection:
        """The kernel with the best `score`, which need not be linear in the kernel.

        A hull is never asked this, since learning mixes the answers of its `select`.
        """
        kernels = self.representatives(score.points, 32)
        values = score.values(kernels)
        return Selection.local(kernels[values.argmax()], values.max(), "representatives")

    @property
    def traits(self) -> Traits:
        """What is known of the family's make-up; by default nothing."""
        return Traits()


def map_members(family: Kernel | Family, change: Callable[[Any], Any]) -> Any:
    """`change(family)`; or, for a hull, the same hull of members that are changed in this way."""
    if isinstance(family, Kernel) or (traits := family.traits).with_members is None:
        return change(family)
    return traits.with_members([map_members(member, change) for member in traits.members])
