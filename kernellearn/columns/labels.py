"""Whether labels are categories or free text, and which categories there are."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kernellearn.columns.field import NUMERAL, Field, value_of
from kernellearn.columns.numerals import matches
from kernellearn.columns.raw import RawColumn
from kernellearn.columns.table import Part
from kernellearn.io.numerals import MISSING_CODES
from kernellearn.messages import counted, listed, quoted

FEW = 10
"""Up to this many distinct values are categories, whatever their name and however long they are."""
_FEW_PHRASES, _PHRASE_WORDS = 30, 4


def as_labels(given: Field, parts: list[Part], declared: str | None, notes: list[str]) -> Field:
    """The field of categories, with their levels, or of free text."""
    raws, called = [part.raw for part in parts], f"Column {quoted(given.name)}"
    codes = {*given.missing, *(MISSING_CODES if given.has_usual_codes else ())}
    present = [~raw.holds(codes) for raw in raws]
    own = [raw.texts_in(rows) for raw, rows in zip(raws, present, strict=True)]
    texts = pc.unique(pa.chunked_array(own)) if len(own) > 1 else own[0]
    orders = [raw.order for raw in raws if raw.order is not None]
    is_open = declared is None and not orders
    if declared == "text" or (
        is_open and _is_free_text(texts, sum(map(np.count_nonzero, present)))
    ):
        return replace(given, kind="text")

    levels = _levels(raws, own) | (
        {"NA"} - {*given.missing} if _has_namibia(texts, raws) else set()
    )
    if is_open and any(raw.is_padded for raw in raws):
        notes.append(f"{called} has leading zeros, so it was read as codes; --type overrides that.")
    elif is_open and {part.shape for part in parts} == {"number"}:
        words = [level for level in sorted(levels) if not NUMERAL.fullmatch(level)]
        remark = (
            f"{called} was read as categories: beside its numbers it has "
            f"{counted(len(words), 'other value')} ({listed(words, 3)}). --missing declares codes "
            "for missing values."
        )
        notes.extend([remark] * bool(words))
    order = [level for level in max(orders, key=len, default=()) if level not in codes - levels]
    is_ordered = bool(order) and levels <= set(order)
    return replace(
        given,
        kind="category",
        levels=(*(order if is_ordered else sorted(levels)),),
        is_ordered=is_ordered,
    )


def _is_free_text(texts: pa.Array, rows: int) -> bool:
    if len(texts) <= FEW or all(
        matches(some, NUMERAL.pattern).all() for some in (texts[:FEW], texts)
    ):
        return False
    return len(texts) > rows / 2 or (
        len(texts) > _FEW_PHRASES
        and pc.mean(pc.count_substring_regex(texts, r"\S+")).as_py() >= _PHRASE_WORDS
    )


def _levels(raws: list[RawColumn], labels: list[pa.Array]) -> set[str]:
    """The labels of all tables.

    Numbers lose their spelling on their way through other programs. So the bare numbers of one
    table stand for the labels of another, if these have the same values.
    """
    levels: set[str] = set()
    is_bare = [
        raw.stored is not None or (matches(own, NUMERAL.pattern).all() and not raw.is_padded)
        for raw, own in zip(raws, labels, strict=True)
    ]
    for at in sorted(range(len(raws)), key=is_bare.__getitem__):
        known = set(map(value_of, levels)) if is_bare[at] else set()
        levels |= {
            text for text in labels[at].to_pylist() if not known or value_of(text) not in known
        }
    return levels


def _has_namibia(texts: pa.Array, raws: list[RawColumn]) -> bool:
    """Whether NA is one of some codes such as ZA and BW, and no missing value."""
    are_codes = matches(texts, "[A-Z]{2,5}").all() and matches(texts, "[A-Z]{2}").any()
    if not are_codes or matches(texts, "YES").any():
        return False
    # Where one table has NA and another has blanks instead, both mean the same.
    without = [raw for raw in raws if not raw.matching("NA").any()]
    return len(without) < len(raws) and not any(raw.matching("").any() for raw in without)
