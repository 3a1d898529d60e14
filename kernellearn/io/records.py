"""The rows of text in a file or a sheet, and what such a row can be besides data."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kernellearn.io.numerals import is_missing_number, is_number

# Guesses rest on this many records, or as many as fit in this many characters.
_HEAD_RECORDS, _HEAD_CHARACTERS = 200, 1 << 18
_UNITS = (
    r"[pnuµμmcdhkMG]?(?:[mgsLlAVWJNKTSCFHMB]|Pa|Hz|Wh|Ah|mol|bar|eV|Ohm|Ω|rad|cal|Bq|Sv|Gy|lx|t)"
    r"|(?i:pp[mbt]v?|ps[iu]|ntu|rpm|[bf]pm|mph|kph|dba?|atm|mmhg|in|ft|yd|mi|lbs?|oz|ha|kn|kts?|iu"
    r"|h|hrs?|d|y|yrs?|deg ?[cf]?|pct|percent|usd|eur|gbp|chf|jpy|utc|a\.u\.|n|no\.|units?|unitless"
    r"|(?:milli|centi|kilo|micro)?(?:met(?:er|re)|gram|lit(?:er|re)|sec(?:ond)?|volt|watt)s?"
    r"|(?:min(?:ute)?|hour|day|week|month|year|degree|count|point|dollar|euro|pound|mile|knot)s?"
    r"|celsius|kelvin|feet|inches|degrees?_\w+)"
)
_UNIT_OR_TYPE = re.compile(
    rf"(?:in )?(?:(?:{_UNITS})(?:\^?-?[1-4]|[²³])?(?:[ /*·.]|$)|1/)++"
    r"|[(\[].*[)\]]|[°º].{0,8}|[%‰$€£¥#](?: ?\w{0,4}|/.*)|.*/(?:" + _UNITS + r")\^?[23²³]?"
    r"|(?i:<?(?:[uif](?:8|16|32|64)|u?int(?:eger)?\d*|float\d*|double|dbl|real|long|decimal|text"
    r"|num(?:ber|eric)?|str(?:ing)?|cha?r|object|bool(?:ean)?|date(?:time)?|factor|fct"
    r"|categor(?:y|ical)|continuous|discrete|nominal)>?)"
)
# The U.S. Geological Survey gives each column's width and type, as in 5s, 20d and 14n.
_FORMAT = re.compile(r"\d*[sdn]|%[-\d.]*[sdfge]|[AIFE]\d+(?:\.\d+)?")


class FileRecord(NamedTuple):
    """The cells of one row, without padding, and the line on which it starts."""

    line: int
    fields: list[str]

    @property
    def is_comment(self) -> bool:
        """Whether the record starts with #, and that is not the #N/A of a spreadsheet."""
        return self.fields[0].startswith("#") and not is_missing_number(self.fields[0])

    @property
    def filled(self) -> int:
        """The number of cells that are not empty."""
        return len(self.fields) - self.fields.count("")

    @property
    def filled_width(self) -> int:
        """The number of cells, not counting empty ones at the end."""
        return next((at for at in range(len(self.fields), 0, -1) if self.fields[at - 1]), 0)

    @property
    def text(self) -> str:
        """The cells, with spaces between them."""
        return " ".join(self.fields).strip()

    def words(self, columns: list[int]) -> list[str]:
        """The words that the record has in these columns."""
        return [cell for at in columns for cell in self.fields[at : at + 1] if is_word(cell)]

    def has_numbers(self, columns: list[int]) -> bool:
        """Whether the record has a number in any of these columns."""
        return any(is_number(self.fields[at]) for at in columns if at < len(self.fields))

    def is_legend(self, numeric: list[int]) -> bool:
        """Whether the record underlines the names, or gives the units of the `numeric` columns.

        Types and formats count as units. A row of data can have words in place of numbers too,
        such as "absent". It must not be skipped, so at least half of the words have to be known.
        """
        # Above numbers, dashes alone say that no column has a unit.
        is_dashes = numeric and len(self.fields) > 1 and {*self.fields} <= {"-", ""}
        if is_dashes or re.fullmatch(r"(?=.*(---|===))[-=+: ]+", self.text):
            return True
        words = self.words(numeric)
        # The unit of a pure number is written as 1.
        bare = FileRecord(0, ["" if cell == "1" else cell for cell in self.fields])
        if not words or bare.has_numbers(numeric):
            return False
        known = sum(len(word) <= 30 and bool(_UNIT_OR_TYPE.fullmatch(word)) for word in words)
        return 2 * known >= len(words) or all(map(_FORMAT.fullmatch, filter(None, self.fields)))


def is_word(cell: str) -> bool:
    """Whether a cell is neither a number nor says that one is missing."""
    return not (is_number(cell) or is_missing_number(cell))


def head_of(records: Iterable[FileRecord]) -> Iterator[FileRecord]:
    """The first records that are not blank."""
    count = size = 0
    for record in (record for record in records if record.filled):
        yield record
        # Hundreds of comment lines may come before the table.
        count += not record.is_comment
        size += len(record.text) + len(record.fields)
        if count == _HEAD_RECORDS or size > _HEAD_CHARACTERS * (1 if count > 10 else 20):
            return
