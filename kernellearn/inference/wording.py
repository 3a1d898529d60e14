"""What the printed results of tests share."""

import re
from collections.abc import Sequence

from kernellearn.kernels.base import Kernel
from kernellearn.messages import printable

SMALLEST_PVALUE = 1e-16
"""An approximate law says nothing reliable about rarer events, so p-values stop here."""


def paragraph(
    *lines: str, kernels: dict[str, Kernel] | None = None, notes: Sequence[str] = ()
) -> str:
    """A result's `lines`, followed by its labelled kernels and its notes."""
    named = [f"{label}: {_brief(kernel)}" for label, kernel in (kernels or {}).items()]
    return "\n".join([*lines, *named, *(f"Note: {note}" for note in notes)])


def _brief(kernel: Kernel) -> str:
    rounded = re.sub(
        r"\d+\.\d{4,}(e[+-]\d+)?", lambda match: f"{float(match[0]):.3g}", repr(kernel)
    )
    return printable(rounded, 85)
