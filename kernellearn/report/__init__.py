"""A result as a file: one HTML page, or JSON. `str(result)` is the plain-text report."""

import json

from kernellearn.report.page import Report, as_html
from kernellearn.tables import Comparison
from kernellearn.tables.many import PairwiseComparison

__all__ = ["as_html", "as_json"]


def as_json(result: Comparison | PairwiseComparison | Report) -> str:
    """The fields of `result.to_dict()` as strict JSON, in ASCII."""
    return json.dumps(result.to_dict(), indent=2, allow_nan=False)
