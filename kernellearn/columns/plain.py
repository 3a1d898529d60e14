"""Text that Arrow can convert as a whole: bare numbers, or dates in ISO's spelling.

This is only a short cut. Whatever it converts, the rules for any text would read in the same way.
"""

from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from kernellearn.columns.numerals import matches
from kernellearn.io.numerals import MISSING_CODES

_USUAL = pa.array(sorted(MISSING_CODES))
# Fewer rows are read quickly enough by the general rules.
LEAST_ROWS = 1000
_WHOLE = r"-?(0|[1-9]\d*)"


def converted(texts: Any) -> Any:
    """The numbers or dates, with null for the usual codes; or else the `texts` as they are."""
    # Arrow is slow to fail on many cells, so a few of them decide what to try.
    stretches = (texts[at : at + 10] for at in range(0, len(texts), len(texts) // 20))
    probe = pa.array(
        [text for some in stretches for text in some.drop_null().to_pylist()], pa.string()
    )
    filled = probe.filter(pc.invert(pc.is_in(probe, _USUAL)))
    if (kind := _likely_type(filled)) is None:
        return texts
    for has_codes in (True,) if len(filled) < len(probe) else (False, True):
        with suppress(pa.ArrowInvalid):
            cells = pc.if_else(pc.is_in(texts, _USUAL), None, texts) if has_codes else texts
            values = cells.cast(kind)
            return texts if kind == pa.int64() and _is_padded(cells) else values
    return texts


def _likely_type(probe: Any) -> pa.DataType | None:
    # Where 1.234 is the only kind of fraction, the point may be a thousands mark.
    patterns = {
        _WHOLE: pa.int64(),
        rf"{_WHOLE}|-?[1-9]\d?\d?\.\d{{3}}": None,
        rf"{_WHOLE}(\.\d+)?(e[+-]?\d+)?": pa.float64(),
        r"\d{4}-\d\d-\d\d([T ][\d:.]+)?": pa.timestamp("us"),
    }
    fitting = (kind for pattern, kind in patterns.items() if matches(probe, pattern).all())
    return next(fitting, None) if len(probe) else None


def _is_padded(digits: Any) -> bool:
    return bool(pc.any(pc.and_(pc.starts_with(digits, "0"), pc.not_equal(digits, "0"))).as_py())
