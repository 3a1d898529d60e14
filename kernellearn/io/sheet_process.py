"""A program that reads a workbook from standard input, and answers with one of its sheets.

calamine ends its whole process when memory runs out, and a workbook of a few kilobytes can ask for
gigabytes. So `workbook.py` runs this file by itself under a cap. It imports nothing from the
package, and therefore starts at once. Only what these two files pickle passes between them.
"""

import datetime
import io
import pickle
import sys
import zipfile
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def answer(data: bytes, wanted: str | None) -> tuple[list[str], str | None, int, list[list[Any]]]:
    """The sheets' names; the chosen one, unless `wanted` is none; its first line; and its rows."""
    book = CalamineWorkbook.from_filelike(_repacked(data))
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    known = {str(number): name for number, name in enumerate(names, 1)}
    known |= {name.strip().casefold(): name for name in names}
    name = (
        _first_table(book, visible or names)
        if wanted is None
        else known.get(wanted.strip().casefold())
    )
    if name is None:
        return names, None, 0, []
    sheet = book.get_sheet_by_name(name)
    rows, (top, left) = [[*map(_plain, row)] for row in sheet.to_python()], sheet.start or (0, 0)
    is_ods = data[:2] == b"PK" and "content.xml" in zipfile.ZipFile(io.BytesIO(data)).namelist()
    merged = _merged_in_ods(data, name) if is_ods else sheet.merged_cell_ranges or []
    # A cell that is merged downwards is stored once, but labels all of its rows.
    for (first, column), (last, _) in merged:
        if top <= first < top + len(rows) and 0 <= column - left < len(rows[0]):
            for row in rows[first - top : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    return names, name, top + 1, rows


def _repacked(data: bytes) -> io.BytesIO:
    """A zip archive without its entries' times, since calamine refuses some forms of them."""
    if not data.startswith(b"PK"):
        return io.BytesIO(data)
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(packed, "w") as new:
        for member in old.namelist():
            new.writestr(member, old.read(member))
    packed.seek(0)
    return packed


def _merged_in_ods(data: bytes, name: str) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """The merged cells of an OpenDocument sheet, which calamine does not tell."""
    archive, line, sheet = zipfile.ZipFile(io.BytesIO(data)), 0, None
    for event, element in ElementTree.iterparse(archive.open("content.xml"), ("start", "end")):
        if (event, element.tag) == ("start", f"{_ODS}table"):
            line, sheet = 0, element.get(f"{_ODS}name")
        elif (event, element.tag) == ("end", f"{_ODS}table-row"):
            column = 0
            for cell in element if sheet == name else ():
                if (height := int(cell.get(f"{_ODS}number-rows-spanned", 1))) > 1:
                    yield (line, column), (line + height - 1, column)
                column += int(cell.get(f"{_ODS}number-columns-repeated", 1))
            line += int(element.get(f"{_ODS}number-rows-repeated", 1))
            element.clear()


def _first_table(book: CalamineWorkbook, names: list[str]) -> str | None:
    """The first sheet that is more than a cover of a few words, or else the longest."""
    for name in names:
        sheet = book.get_sheet_by_name(name)
        numbers = sum(type(c) in (int, float) for row in sheet.to_python(nrows=50) for c in row)
        if numbers > 2 or (sheet.width > 2 and sheet.height > 2):
            return name
    return max(names, key=lambda name: book.get_sheet_by_name(name).height, default=None)


def _plain(cell: Any) -> Any:
    """A day as its midnight, a duration in seconds, and a whole number without a fraction."""
    if type(cell) is datetime.date:
        return datetime.datetime.combine(cell, datetime.time())
    cell = cell.total_seconds() if isinstance(cell, datetime.timedelta) else cell
    return (
        int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53 else cell
    )


if __name__ == "__main__":
    pickle.dump(answer(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
