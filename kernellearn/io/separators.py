"""Which character sets a text file's cells apart.

Libraries' sniffers are misled by decimal commas and by titles, so each candidate is tried here and
judged by the table that it gives.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress

from kernellearn.errors import InputError
from kernellearn.io.numerals import is_number
from kernellearn.io.records import FileRecord, head_of

ONE_COLUMN = "\x1f"
"""Stands in as the separator of a file that has none."""
ALIGNED = "  "
"""Stands for a tab or at least two spaces, between cells that have single spaces in them."""
_SEPARATORS = "\t;|,"


def find_separator(records: Callable[[str], Iterable[FileRecord]], is_quoted: bool) -> str:
    """The separator that cuts the first lines into the most even rows of the cleanest cells.

    `records` gives the file's records under a separator.
    """
    heads = {
        mark: _without_comments(head_of(records(mark))) for mark in [*_SEPARATORS, " ", ALIGNED]
    }
    rows = {mark: [record.fields for record in head] for mark, head in heads.items()}
    fits = {mark: _fit(rows[mark], mark) for mark in _SEPARATORS}
    spaces = ALIGNED if _is_aligned(rows[ALIGNED], rows[" "]) else " "
    fits[spaces] = _fit_of_spaces(rows[spaces], is_quoted)
    best = max(fits, key=fits.__getitem__)
    if best == "\t" and fits[spaces] and _tabs_only_align(heads["\t"], heads[spaces]):
        return spaces
    return best if fits[best] else ONE_COLUMN


def _without_comments(records: Iterable[FileRecord]) -> list[FileRecord]:
    head: list[FileRecord] = []
    # The wrong separator trips over quotes. If the right one does, that is reported later.
    with suppress(InputError):
        head.extend(records)
    return [record for record in head if record.text[:2] not in ("#", "# ", "##")] or head


def _usual_width(rows: list[list[str]], separator: str) -> tuple[int, float]:
    """The commonest width above one, and the share of rows that have it; zeros if there is none."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    width, count = widths.most_common(1)[0] if widths else (0, 0)
    # Under a single name, cutting may only break up numbers such as 1,5.
    is_one_column = all(len(row) == 1 or is_number(separator.join(row)) for row in rows)
    if not widths or (len(rows[0]) == 1 and (2 * count < len(rows) or is_one_column)):
        return 0, 0
    return width, count / len(rows)


def _fit(rows: list[list[str]], separator: str) -> float:
    _, evenness = _usual_width(rows, separator)
    cells = [cell for row in rows[:30] + rows[-5:] if len(row) > 1 for cell in row[:50]]
    clean = sum(not set(cell) & set(_SEPARATORS) or is_number(cell) for cell in cells)
    return (clean + 1) / (len(cells) + 1) * evenness


def _fit_of_spaces(rows: list[list[str]], has_quoted_cells: bool) -> float:
    """Spaces are in any text, so they count only beside columns of numbers or quoted words."""
    width, evenness = _usual_width(rows, " ")
    if not width or (evenness < 0.5 and len(rows[0]) != width):
        return 0
    even = [row[:50] for row in rows if len(row) == width]
    numbers = [[is_number(cell) for cell in row] for row in even[:30]]
    share = sum(map(sum, numbers)) / sum(map(len, numbers))
    has_column = any(map(all, zip(*numbers[1:], strict=True))) and evenness > 0.8
    start = next(at for at, row in enumerate(rows) if len(row) == width)
    # Under a single name, "Room 1" and "31 Jan 2024" are single cells.
    is_one_column = start and len(rows[start - 1]) == 1 and any(numbers[0]) and share < 1
    counts = has_quoted_cells or ((share > 0.3 or has_column) and not is_one_column)
    return 0.9 * max(share, 0.3) * evenness if counts else 0


def _is_aligned(by_gaps: list[list[str]], by_spaces: list[list[str]]) -> bool:
    """Whether wide gaps give more even rows than single spaces do, and leave no numbers joined."""
    width, evenness = _usual_width(by_gaps, " ")
    even = [row for row in by_gaps if len(row) == width]
    return evenness > _usual_width(by_spaces, " ")[1] and not _has_runs_of_numbers(even)


def _tabs_only_align(by_tabs: list[FileRecord], by_spaces: list[FileRecord]) -> bool:
    """Whether tabs leave uneven rows or several numbers in a cell, where spaces give a table."""
    cut = {record.line: record.fields for record in by_tabs if len(record.fields) > 1}
    is_untidy = _has_runs_of_numbers([*cut.values()]) or len({*map(len, cut.values())}) > 1
    return is_untidy and len({len(row.fields) for row in by_spaces if row.line in cut}) == 1


def _has_runs_of_numbers(rows: list[list[str]]) -> bool:
    spaced = (cell for row in rows[:30] for cell in row[:50] if " " in cell)
    return any(not is_number(cell) and all(map(is_number, cell.split())) for cell in spaced)
