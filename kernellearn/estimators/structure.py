"""A learned kernel in plain words: its parts, and the share of the variation that each holds."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, overload

import numpy as np
import pandas as pd

from kernellearn import plots
from kernellearn.discrepancy.pictures import label
from kernellearn.families.forest import Forest
from kernellearn.families.lines import WeightedLinear
from kernellearn.families.ranks import OnRanks
from kernellearn.families.timing import Timing
from kernellearn.kernels.base import Kernel, View, unwrapped
from kernellearn.kernels.dot import Linear, Polynomial
from kernellearn.kernels.trends import Drift, Line, Walk
from kernellearn.kernels.waves import Cycle, Season
from kernellearn.messages import listed, printable
from kernellearn.regression.layers import LayeredModel
from kernellearn.regression.model import Model
from kernellearn.regression.process import Posterior
from kernellearn.samples import Floats, Sample

_NOISE, _TREND, _MEMORY = "noise", "a slow drift", "a short memory"
# A smaller part is not listed, unless it has a period.
_LEAST_SHARE = 0.001
# A cycle of fewer steps only says that a high value follows a low one. One that is forgotten within
# this share of its period never comes round.
_ZIGZAG, _BRIEF = 2.8, 0.5
_UNITS = ("days", 2), ("hours", 2 / 24), ("minutes", 2 / 1440), ("seconds", 2 / 86400)
# The picture looks ahead by this share of the span, at so many times at most.
_AHEAD, _DRAWN_TIMES = 0.25, 100_000


class Component(NamedTuple):
    """One part of what a model has learned.

    Attributes:
        description: Such as "a season of 365.2 days, 31% of the variation".
        share: The shares of all parts sum to 1. Under a warp, they are those of the warped y.
        period: That of a season or a cycle, in the column's units or as a `Timedelta`; else None.
    """

    description: str
    share: float
    period: Any = None


class _Kind(NamedTuple):
    words: str
    period: Any = None


@dataclass(frozen=True, eq=False, repr=False)
class Structure(Sequence[Component]):
    """A model's parts, the largest first. What it cannot predict is among them, as "noise".

    Attributes:
        power: The parts add up to y to this power, where 0 stands for the logarithm.
    """

    parts: tuple[Component, ...]
    power: float = 1.0
    _course: "_Course | None" = field(default=None, repr=False)

    @classmethod
    def of(
        cls, model: Model | LayeredModel, examples: Sample, unexplained: float, scale: "Scale"
    ) -> "Structure":
        """The structure of a model that leaves this share of y's variance `unexplained`."""
        course, power = None, 1.0
        if isinstance(model, LayeredModel):
            power = model.warp.power if model.warp else 1.0
            course = _Course(model, examples, scale) if model.layers[0].is_timed else None
        sizes = course.sizes() if course else _sizes(model.kernel, examples, 1 - unexplained)
        sizes[_Kind(_NOISE)] += 0 if course else unexplained
        least = _LEAST_SHARE * sum(sizes.values())
        kept = {kind: size for kind, size in sizes.items() if kind.period or size > least}
        shares = {kind: float(size / sum(kept.values())) for kind, size in kept.items()}
        parts = [
            Component(_told(kind, share), share, kind.period) for kind, share in shares.items()
        ]
        return cls(tuple(sorted(parts, key=lambda part: -part.share)), power, course)

    @overload
    def __getitem__(self, at: int) -> Component: ...
    @overload
    def __getitem__(self, at: slice) -> Sequence[Component]: ...
    def __getitem__(self, at: int | slice) -> Component | Sequence[Component]:
        return self.parts[at]

    def __len__(self) -> int:
        return len(self.parts)

    def __iter__(self) -> Iterator[Component]:
        return iter(self.parts)

    def __repr__(self) -> str:
        lines = [part.description for part in self.parts]
        if self.power < 1:
            scale = (
                "the logarithm of y" if self.power < 0.005 else f"y to the power {self.power:.2g}"
            )
            growth = ", so their effects grow with the level" if self.power < 0.7 else ""
            lines.append(f"These add up to {scale}{growth}.")
        return "\n".join(lines)

    def plot(self) -> "plots.Figure":
        """Draw a series with its forecast and its parts; or else the shares. Needs `plot`."""
        if self._course:
            return self._course.plot()

        def bars(ax: Any) -> None:
            names = [part.description.rpartition(", ")[0] for part in self.parts]
            plots.kernel_weights(names, [part.share for part in self.parts], ax=ax)
            ax.set(title="Parts", xlabel="share of the variation", xlim=(0, 1))

        return plots.draw([bars])


def _told(kind: _Kind, share: float) -> str:
    return f"{kind.words}, {f'{share:.0%}' if share >= 0.01 else 'under 1%'} of the variation"


def _sizes(kernel: Kernel, examples: Sample, total: float) -> defaultdict[_Kind, float]:
    """The `total`, split as the variances are that the kernel's terms give these rows."""
    sizes = defaultdict[_Kind, float](float)
    for weight, term in kernel.terms():
        if weight > 0:
            gram = term.gram(examples, examples)
            spread = np.nanmean(gram.diagonal()) - np.nanmean(gram)
            sizes[_kind(term, examples)] += weight * max(float(spread), 0)
    whole = sum(sizes.values()) or 1.0
    return defaultdict(float, {kind: total * size / whole for kind, size in sizes.items()})


def _kind(term: Kernel, points: Sample) -> _Kind:
    """The words for a term that sees these points."""
    core = unwrapped(term)[0]
    seen = term.view(points[:1]) if isinstance(term, View) else points
    if isinstance(core, Season | Cycle):
        return _wave(core, seen.kinds == ("date",))
    if isinstance(core, Drift | Line | Walk):
        is_short = isinstance(core, Drift) and core.order == 1 and core.reach < math.inf
        return _Kind(_MEMORY if is_short else _TREND)
    if isinstance(core, Forest):
        words = "rules on the columns"
    elif isinstance(core, OnRanks):
        words = "effects of ranks and categories"
    elif isinstance(core, WeightedLinear | Linear | Polynomial):
        words = "straight lines" if getattr(core, "degree", 1) == 1 else "a polynomial"
    elif core.radial_form():
        words = "a rough function" if getattr(core, "nu", math.inf) < 1 else "a smooth function"
    else:
        return _Kind(printable(label(term, points), 80))
    return _Kind(
        f"{words} in {listed(seen.names, 3)}" if seen is not points and seen.names else words
    )


def _wave(wave: Season | Cycle, are_dates: bool) -> _Kind:
    length, period = f"{wave.period:.4g}", wave.period
    if are_dates and period < pd.Timedelta.max.days:
        name, two = next((unit for unit in _UNITS if 1.01 * period >= unit[1]), _UNITS[-1])
        length, period = f"{2 * period / two:.4g} {name}", pd.Timedelta(days=period)
    if isinstance(wave, Cycle):
        return _Kind(f"a cycle of about {length}", period)
    change = " that grows" if wave.growth > 1.4 else " that fades" if wave.growth < 0.7 else ""
    return _Kind(f"a season of {length}{change}", period)


class Scale(NamedTuple):
    """y is `origin` plus `unit` times a model's outputs."""

    origin: Floats
    unit: Floats


@dataclass(frozen=True, eq=False)
class _Course:
    """The parts of a model along a time."""

    model: LayeredModel
    examples: Sample
    scale: Scale

    @property
    def _shared(self) -> Posterior:
        return self.model.layers[0].process

    def curves(self, times: Sample) -> dict[_Kind, Floats]:
        """What each part that all rows share adds at these times."""
        curves: dict[_Kind, Floats] = defaultdict(lambda: np.zeros(1))
        terms = self._shared.kernel.terms()
        zigzag = _ZIGZAG * Timing.of(self._shared.points, self).step
        for (_, term), curve in zip(terms, self._shared.parts(times), strict=True):
            is_memory = isinstance(term, Cycle) and (term.period < zigzag or term.life < _BRIEF)
            kind = _Kind(_MEMORY) if is_memory else _kind(term, self._shared.points)
            curves[kind] = curves[kind] + curve
        return curves

    def sizes(self) -> defaultdict[_Kind, float]:
        """The variance of each part over the training rows."""
        model, shared = self.model, self._shared
        curves, sizes = self.curves(shared.points), defaultdict[_Kind, float](float)
        for kind, curve in curves.items():
            sizes[self._named(kind, curve)] = float(curve.var(axis=0).mean())
        for own in model.layers[1:]:
            names = listed(map(self.examples.column_label, own.columns[1:]))
            size = float(own.process.means(own.process.points).var(axis=0).mean())
            sizes[_Kind(f"a level and a course for each {names}")] = size
        if beside := model.beside:
            size = beside.unit**2 * float(beside.model.held_out.scores.var(axis=0).mean())
            sizes[_Kind("the other columns")] = size
        sizes[_Kind(_NOISE)] = model.noise
        return sizes

    def _named(self, kind: _Kind, curve: Floats) -> _Kind:
        """A drift that mostly goes one way is a trend."""
        times, values = self._shared.points.cells[:, 0], curve[:, 0] - curve[:, 0].mean()
        rise = (times - times.mean()) @ values / len(times)
        if kind.words != _TREND or abs(rise) <= 0.7 * times.std() * values.std():
            return kind
        return _Kind("a rising trend" if rise > 0 else "a falling trend")

    def plot(self) -> "plots.Figure":
        """The first output's mean at each time, net of any other columns, and its parts."""
        shared, warp, data = self._shared, self.model.warp, self._shared.outputs
        timing = Timing.of(shared.points, self)
        past, reach = timing.times, (1 + _AHEAD) * timing.span
        step = timing.step * math.ceil(reach / timing.step / _DRAWN_TIMES)
        times = Sample((past[0] + step * np.arange(math.ceil(reach / step) + 1))[:, None])
        centres, noise = shared.means(times)[:, 0], np.median(shared.noises)
        deviations = np.sqrt(shared.variances(times) + noise)
        means = warp.expansion(centres, deviations)[:, 0] if warp else centres

        def in_units(values: Floats, *, is_warped: bool = True) -> Floats:
            values = warp.undo(values) if warp and is_warped else values
            return np.asarray(self.scale.origin[0] + self.scale.unit[0] * values)

        def on_axis(values: Floats) -> Any:
            are_dates = shared.points.kinds == ("date",)
            return (values * 864e8).astype("datetime64[us]") if are_dates else values

        limits = (in_units(centres + side * 1.96 * deviations) for side in (-1, 1))
        forecast = plots.Forecast(
            on_axis(times.cells[:, 0]), in_units(means, is_warped=False), *limits
        )
        # Under a warp, a part is drawn as what it adds at the usual level of y.
        known, parts = self.curves(shared.points), {}
        for kind, curve in sorted(self.curves(times).items(), key=lambda pair: -pair[1].var()):
            if kind.period or known[kind].var() > _LEAST_SHARE * data.var():
                parts[self._named(kind, known[kind]).words] = self.scale.unit[0] * curve[:, 0]
        name = self.examples.column_label(self.model.layers[0].columns[0])
        values, title = in_units(data[:, 0]), str(name) if self.examples.names else ""
        return plots.series(on_axis(past), values, forecast, parts, title)
