"""The layout of printed results."""

import re
from collections.abc import Sequence

from kernellearn.kernels.base import Kernel
from kernellearn.messages import printable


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


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """The lines of a table, with its cells in columns."""
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
