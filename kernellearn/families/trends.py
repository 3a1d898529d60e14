"""What a series does when it does not repeat."""

import math
from dataclasses import dataclass, replace

from kernellearn.families.listed import Listed
from kernellearn.families.priors import Prior
from kernellearn.families.timing import Timing
from kernellearn.kernels.temporal import Separate
from kernellearn.kernels.trends import Drift, Line, Walk
from kernellearn.kernels.waves import Season
from kernellearn.samples import Sample


@dataclass(frozen=True)
class Trends(Listed):
    """A level, a line, a random walk, a short memory and a slow swell, along one column.

    Under `Evidence` all five stay in, at whatever weight the data leave them. Choosing among them
    forecasts worse.
    """

    def priors(self, points: Sample) -> list[Prior]:
        timing = Timing.of(points, self)
        return [
            Prior(Drift(math.inf), 4.0, 0.0),
            Prior(Line(timing.window), 8.0, 1.8),
            Prior(Walk(timing.window), 1.0, 1.0, is_rough=True),
            Prior(Drift(3 * timing.step), 0.08, 1.2, (("reach", 1.0),), is_rough=True),
            Prior(Drift(0.35 * timing.span, 2), 0.08, 1.2, (("reach", 1.0),), is_rough=True),
        ]


@dataclass(frozen=True)
class OwnTrends(Listed):
    """`Trends` and some known `seasons` along the first column, for each series by itself.

    The further columns say whose series a row is.
    """

    seasons: tuple[Season, ...]

    def priors(self, points: Sample) -> list[Prior]:
        level, *others = Trends().priors(points.select([0]))
        shape = ("life", 1.3), ("smoothness", 0.6)
        seasons = [Prior(replace(season, growth=1), 0.01, 2.0, shape) for season in self.seasons]
        # The levels may be all that tells the series apart, and then dwarf the other members.
        vague = [replace(prior, weight=prior.weight / 30, deviation=2.5) for prior in others]
        return [prior.wrapped(Separate) for prior in (Prior(level.kernel, 0.5), *vague, *seasons)]
