"""The string kernel of Leslie, Eskin and Noble, "The Spectrum Kernel"."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from kernellearn import arguments
from kernellearn.arrays import is_sequence
from kernellearn.errors import InputError
from kernellearn.kernels.base import Kernel
from kernellearn.kernels.counting import Codes, Counting, Counts, label_code
from kernellearn.kernels.support import Scope, Support
from kernellearn.samples import Sample


@dataclass(frozen=True)
class Spectrum(Counting):
    """Counts the pairs of equal substrings of length `order`, one from each of two sequences.

    A point is a string, or a list or tuple of tokens such as words or numbers. Letter case and
    spaces count.

    Attributes:
        order: The length of the substrings, in characters or tokens.
        normalize: Whether to scale the kernel to 1 between a sequence and itself, which takes out
            its length. A sequence shorter than `order` has no substrings: it then gets 1 with an
            equal sequence and 0 with any other. Without `normalize` it gets 0 with all.
    """

    order: int = 3
    normalize: bool = True

    def __post_init__(self) -> None:
        self._set(
            order=arguments.integer("order", self.order),
            normalize=arguments.flag("normalize", self.normalize),
        )

    def count(self, point: Any) -> Counts:
        tokens = _token_codes(point)
        if len(tokens) < self.order:
            return Counts.of(tokens[:0])
        # A substring's code is the sum of its tokens' codes times random factors, modulo 2⁶⁴.
        return Counts.of(np.correlate(tokens, _factors(self.order)))

    def stand_in(self, point: Any) -> int:
        return label_code(_token_codes(point))

    def _counts(self, points: Sample) -> list[Counts]:
        names = points.names or ()
        if len({str(name).partition("[")[0] for name in names}) > 1:
            raise InputError(
                f"{self!r} takes one column of text or of tokens, but the points have the columns "
                f"{list(names)}. Pick one with .on(...)."
            )
        return super()._counts(points)

    def spectral_support(self, scope: Scope) -> Support:
        return Support.bounded(
            scope,
            f"{self!r} sees only how often each substring occurs, which different strings can "
            "share.",
        )

    def trial_points(self, others: Sequence[Kernel]) -> list[list[str]]:
        # Between runs of "a" this long, no substring reaches from the "b" to the "c".
        run = "a" * max(kernel.order for kernel in others if isinstance(kernel, Spectrum))
        return [[f"{run}b{run}c{run}", f"{run}c{run}b{run}"]]


def _token_codes(point: Any) -> Codes:
    """A code for each token. A string is the same as the list of its characters."""
    if isinstance(point, str):
        return np.frombuffer(point.encode("utf-32-le", "surrogatepass"), "<u4").astype(np.uint64)
    if not is_sequence(point) and not isinstance(point, bytes):
        raise InputError(
            f"Spectrum takes strings, or lists of tokens, but one point is {repr(point)[:40]}. "
            "Convert it with str, and put a single sequence of tokens in a list."
        )
    codes = [
        ord(token) if isinstance(token, str) and len(token) == 1 else label_code(token)
        for token in point
    ]
    return np.array(codes, np.uint64)


@lru_cache(maxsize=32)
def _factors(order: int) -> Codes:
    """An odd random factor for each place in a substring."""
    return np.array([label_code(("place", at)) | 1 for at in range(order)], np.uint64)
