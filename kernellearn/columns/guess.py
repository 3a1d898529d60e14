"""What a column holds, judged on the cells of all tables together.

Every rule counts cells, so neither their order nor the container that they came in has a say.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kernellearn.arrays import Mask
from kernellearn.columns import dates, names
from kernellearn.columns.column import Kind
from kernellearn.columns.field import Field
from kernellearn.columns.labels import FEW, as_labels
from kernellearn.columns.table import Part, Table
from kernellearn.columns.units import as_numbers, common_unit
from kernellearn.errors import InputError
from kernellearn.messages import listed, quoted

TYPE_OPTION = "--type (in Python, types=)"
# With at most this share of words among its distinct values, a column was meant to hold no words.
_STRAY_SHARE = 0.2
_CONTENTS = {"number": "numbers", "boolean": "booleans", "date": "dates", "category": "text"}


class Guess(NamedTuple):
    """The `field` of one column, with `notes` on whatever was guessed.

    Attributes:
        contents: What most of each table's cells are, in words, or None if all are blank.
    """

    field: Field
    notes: list[str]
    contents: list[str | None]

    @property
    def is_compatible(self) -> bool:
        """Whether the tables' cells can be read as one kind. Numbers and labels always can."""
        held = set(filter(None, self.contents))
        return len(held) < 2 or self.field.kind == "date" or held <= {"numbers", "booleans", "text"}


def guess(given: Field, tables: Sequence[Table], declared: str | None, by_name: bool) -> Guess:
    """Complete what is `given` of a column. With `by_name`, its name may decide what it is."""
    raws = [table.columns[given.name] for table in tables]
    present = (~raw.blanks(given.missing, given.has_usual_codes) for raw in raws)
    parts, notes = list(map(Part, tables, raws, present)), list[str]()
    filled = [part for part in parts if part.shape]
    field = _as_values(given, filled, declared, names.words(given.name) * by_name, notes)
    is_named_id = by_name and not declared and names.has_id_name(given.name)
    if declared == "id" or (is_named_id and (field is None or _are_whole(field, filled))):
        return Guess(_as_id(given, field, parts, bool(declared)), [], [*map(_content, parts)])
    field = field or as_labels(given, parts, declared, notes)
    if field.kind == "text" and by_name and not declared:
        notes.append(f"Column {quoted(given.name)} was read as free text.")
    return Guess(field, notes, [*map(_content, parts)])


def _as_values(
    given: Field, parts: list[Part], declared: str | None, words: list[str], notes: list[str]
) -> Field | None:
    """The field of lists, dates, truth values or numbers; or None if the cells are labels."""
    shapes, strays = {part.shape for part in parts}, notes if declared is None else None
    if declared in ("category", "text"):
        if "embedding" in shapes:
            raise InputError(
                f"{TYPE_OPTION} calls {quoted(given.name)} {declared}, but it holds lists of "
                "numbers. Leave its type out."
            )
        return None
    if shapes & {"embedding", "nested"} or declared == "embedding":
        widths = {width for part in parts for width in part.raw.lists[0][part.present].tolist()}
        is_even = declared == "embedding" or (len(widths) == 1 and 0 not in widths)
        return replace(given, kind="embedding" if is_even else "nested", width=max(widths | {1}))
    if declared == "date" or "date" in shapes:
        dated = _without_strays(given, "date", parts, [_dated(p, None) for p in parts], strays)
        return _as_dates(dated or given, parts) if dated or declared else None
    if not declared and parts and all(part.is_all("boolean") for part in parts):
        return replace(given, kind="boolean")
    if not declared and shapes == {"number"} and all(_dated(p, words).any() for p in parts):
        return replace(given, kind="date")
    has_words = any(part.shape == "category" and not part.raw.shapes for part in parts)
    if declared != "number" and (has_words or _are_codes(parts)):
        return None
    unit = common_unit(parts)
    fitting = [_numeric(part, unit) for part in parts]
    numeric = _without_strays(given, "number", parts, fitting, strays)
    return (
        as_numbers(numeric or given, parts, unit, notes)
        if numeric or declared == "number"
        else None
    )


def _are_codes(parts: list[Part]) -> bool:
    """Whether the type says categories, or the numbers would lose zeros or digits."""
    raws = [part.raw for part in parts]
    has_floats = any(pa.types.is_floating(raw.cells.type) for raw in raws)
    return any(
        r.order is not None or r.is_padded or (r.is_too_long and not has_floats) for r in raws
    )


def _dated(part: Part, words: list[str] | None) -> Mask:
    """The cells that are dates, or numbers that stand for dates."""
    shapes, nowhere = part.raw.shapes, np.zeros(len(part.raw), bool)
    is_dated = part.shape == "number" and (words is None or dates.suggests_dates(words))
    if "date" in shapes or not is_dated:
        return shapes.get("date", nowhere)
    numeric = part.present & shapes["number"]
    seconds = dates.numbers_as_seconds(part.raw.amounts.values[numeric], words)
    return nowhere if seconds is None else numeric


def _numeric(part: Part, unit: str) -> Mask:
    """The cells that are meant as numbers, though their unit or decimal mark may be wrong."""
    raw = part.raw
    if raw.stored == "number" and raw.amounts.units is None:
        return part.present
    is_bare = bool(unit) or raw.amounts.units is None or raw.amounts.units == ""
    has_other_mark = not raw.stored and raw.matching(r"[-+]?\d*[.,]\d+")
    return np.asarray((~np.isnan(raw.amounts.values) & is_bare) | has_other_mark)


def _without_strays(
    given: Field, kind: Kind, parts: list[Part], fitting: list[Mask], notes: list[str] | None
) -> Field | None:
    """The field, if only a few words stand among the `fitting` cells.

    A file has a line to correct, so its stray words are refused when it is read. Those of a frame
    count as missing, unless there are no `notes` to say so in.
    """
    pairs = list(zip(parts, fitting, strict=True))
    if all(fits[part.present].all() for part, fits in pairs):
        return given
    strays = [part.raw.spellings(part.present & ~fits) for part, fits in pairs]
    spellings = {text for part in parts for text in part.raw.spellings(part.present)}
    if len(set().union(*strays)) > _STRAY_SHARE * len(spellings) or not all(map(np.any, fitting)):
        return None
    for part, own in zip(parts, strays, strict=True):
        if own and part.table.lines is None and notes is not None:
            given = replace(given, missing=(*given.missing, *own))
            notes.append(
                f"In {part.table.name}, column {quoted(given.name)} was read as "
                f"{_CONTENTS[kind]}, and {listed(own, 3)} as missing."
            )
    return given


def _as_dates(given: Field, parts: list[Part]) -> Field:
    raws = [part.raw for part in parts if "date" in part.raw.shapes]
    orders = {order for raw in raws if not raw.stored for order in raw.day_orders[0]}
    dayfirst = orders.pop() if given.dayfirst is None and len(orders) == 1 else given.dayfirst
    zones = {zone for raw in raws for zone in raw.zones}
    zone: dates.Zone = "local" if "local" in zones else "none" if "none" in zones else "UTC"
    return replace(given, kind="date", zone=zone, dayfirst=dayfirst)


def _are_whole(field: Field, parts: list[Part]) -> bool:
    values = (part.raw.amounts.values for part in parts)
    return field.kind == "number" and not any((own > np.floor(own)).any() for own in values)


def _as_id(given: Field, field: Field | None, parts: list[Part], is_declared: bool) -> Field:
    """A column with the name of an ID is one, unless it has only a few values."""
    labels = as_labels(given, parts, "category" if field else None, [])
    rows = sum(int(part.present.sum()) for part in parts)
    is_id = is_declared or labels.kind == "text" or len(labels.levels) > min(FEW, rows / 2)
    # Numbers stay numbers, for whoever asks to have them compared after all.
    are_numbers = is_id and all(part.is_all("number") for part in parts)
    return replace(field if field and are_numbers else labels, is_id=is_id)


def _content(part: Part) -> str | None:
    if part.shape == "embedding":
        return f"lists of {part.raw.lists[0].max()} numbers"
    return part.shape and _CONTENTS.get(part.shape, "nested values")
