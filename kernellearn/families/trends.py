"""What a series does when it does not repeat."""

import math
from dataclasses import dataclass

from kernellearn.families.listed import Listed
from kernellearn.families.priors import Prior
from kernellearn.families.timing import Timing
from kernellearn.kernels.trends import Drift, Line, Walk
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
            Prior(Walk(timing.window), 1.0, 1.0),
            Prior(Drift(3 * timing.step), 0.08, 1.2, (("reach", 1.0),)),
            Prior(Drift(0.35 * timing.span, 2), 0.08, 1.2, (("reach", 1.0),)),
        ]
