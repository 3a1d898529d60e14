"""Draws probabilities towards the classes' shares, as far as the held-out rows leave them in doubt.

A logit is its class's log share plus some evidence. The factor on that evidence is itself an
estimate, whose relative variance is about 1/G, where G is the likelihood-ratio statistic of the
held-out rows. Averaging over it moderates large logits most, as in MacKay, "The evidence framework
applied to classification networks".
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from kernellearn.regression.training import Training
from kernellearn.samples import Floats

# MacKay's π/8, times five, since the whole fit was chosen on the same rows and not just a factor.
_DOUBT = 2.0
# Rows that are too few to validate on still count for this much.
_LEAST_GAIN = 2.0
_RARE_PRIOR = 5.0


class Caution(NamedTuple):
    """For classes with these log `shares`, which the fit has told apart with this `gain`, G.

    Attributes:
        effects: What each kind of rare cell adds to the logarithm of the factor. Rows have the
            `usual` share of each.
    """

    shares: Floats
    gain: float
    effects: Floats
    usual: Floats

    @classmethod
    def of(cls, logs: Floats, rare: Floats, rows: Training, shares: Floats) -> "Caution":
        """From the log probabilities of the `rows` that were held out, and their `rare` cells."""
        everyone, usual = np.arange(len(logs)), rare.mean(axis=0)
        gains = (logs - np.log(shares))[everyone, rows.y]
        # Heavy weights on the telling rows, and rows that go together, make for fewer rows' worth.
        heft = np.average(rows.weights, weights=rows.weights * gains**2 + 1e-300)
        together = rows.overcount(rows.weights * (gains - gains.mean()))
        gain = 2 * max(rows.weights @ gains, 0) / heft / together
        plain = cls(np.log(shares), float(gain) + _LEAST_GAIN, np.zeros(len(usual)), usual)
        evidence, own = plain._evidence(logs), np.eye(len(shares))[rows.y]

        def loss(effects: Floats) -> tuple[float, Floats]:
            scaled = evidence * np.exp(((rare - usual) @ effects).clip(max=20))[:, None]
            found = _normalised(plain.shares + scaled)
            slopes = rows.weights * np.vecdot(np.exp(found) - own, scaled)
            value = _RARE_PRIOR * effects @ effects / 2 - rows.weights @ found[everyone, rows.y]
            return value, slopes @ (rare - usual) + _RARE_PRIOR * effects

        if not len(usual):
            return plain
        return plain._replace(effects=minimize(loss, plain.effects, jac=True, method="L-BFGS-B").x)

    def _evidence(self, logs: Floats) -> Floats:
        evidence = logs - self.shares
        return np.asarray(evidence - (evidence @ np.exp(self.shares))[:, None])

    def __call__(self, logs: Floats, rare: Floats) -> Floats:
        evidence = self._evidence(logs) * np.exp((rare - self.usual) @ self.effects)[:, None]
        return _normalised(self.shares + evidence / np.sqrt(1 + _DOUBT / self.gain * evidence**2))


def _normalised(logits: Floats) -> Floats:
    return np.asarray(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))
