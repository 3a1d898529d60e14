"""Numbers and missing values, as people write them."""

import re
import unicodedata

import numpy as np

MISSING_CODES = frozenset(
    ["", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None", "<NA>", "#N/A", "\\N", "?", "."]
)
# These could be labels in a column of text, but not among numbers.
MISSING_NUMBER = re.compile(
    r"n[./]?a\.?|[+-]?nan|null|none|nil|missing|0000-00-00|[-–—]+|#(n/a|div/0!|value!|ref!|num!|name\?|null!)",
    re.IGNORECASE,
)
_UNIT = re.compile(r"[$€£¥₹%]")
_WITH_UNIT = re.compile(rf"([+-]?){_UNIT.pattern} ?(.+)|(.+?) ?{_UNIT.pattern}")

# Accountants write -5 as (5) or 5-.
_DEBIT = re.compile(r"\((.+)\)|(.*\d)-")


def _grammar(decimal: str, thousands: str) -> re.Pattern[str]:
    mark, gap = re.escape(decimal), f"[{thousands} '’]"
    # Groups of two are the Indian way: 12,34,567.
    whole = rf"\d+|[1-9]\d{{0,2}}(?:{gap}\d{{3}})+|[1-9]\d?(?:{gap}\d\d)+{gap}\d{{3}}"
    number = rf"(?:(?:{whole})(?:{mark}\d*)?|{mark}\d+)(?:e[+-]?\d+)?"
    return re.compile(rf"[+-]?(?:{number}|inf|infinity)", re.IGNORECASE | re.ASCII)


GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}
_TO_PYTHON = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}


def number(text: str, decimal: str) -> float:
    """The number that `text` spells with this decimal mark, or NaN."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("−", "-")
    if debit := _DEBIT.fullmatch(text):
        text = "-" + "".join(debit.groups(""))
    if _UNIT.search(text) and (parts := _WITH_UNIT.fullmatch(text)):
        text = "".join(parts.groups(""))
    if GRAMMARS[decimal].fullmatch(text):
        return float(text.translate(_TO_PYTHON[decimal]))
    return np.nan


def is_number(text: str) -> bool:
    """Whether `text` is a number with either decimal mark."""
    return not (np.isnan(number(text, ".")) and np.isnan(number(text, ",")))


def is_missing_number(text: str) -> bool:
    """Whether `text` says that a number is missing."""
    return text in MISSING_CODES or bool(MISSING_NUMBER.fullmatch(text))
