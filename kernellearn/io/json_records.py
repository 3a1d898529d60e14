"""Reading JSON lines, or one JSON list of records."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from kernellearn.errors import InputError
from kernellearn.io import limits
from kernellearn.io.cells import Cells, skeleton
from kernellearn.io.containers import cells_from
from kernellearn.messages import listed

# What Python's objects take, for a value that was parsed and for its place in a column.
_VALUE_BYTES, _CELL_BYTES = 100, 24
_VISIBLE = re.compile(r"[^\s\ufeff]")


def read_json(text: str, name: str, first_line: int, notes: list[str]) -> Cells:
    """The table whose rows are the objects in `text`. Nested objects give columns such as a.b."""
    limits.check_shape(
        name, rows := text.count("\n") + 1, 0, (text.count(",") + rows) * _VALUE_BYTES
    )
    with limits.unreadable(name, "JSON file"):
        found = list(_documents(text, name, first_line))
        records = _rows_of(found[0][1], name) if len(found) == 1 else [row for _, row in found]
        columns = _columns([dict(_flattened(record)) for record in records], name, notes)
    cells = cells_from(list(columns), columns.values(), name, notes)
    return replace(cells, lines=np.array([line for line, _ in found])) if len(found) > 1 else cells


def _documents(text: str, name: str, first_line: int) -> Iterator[tuple[int, Any]]:
    """Each value at the top level, with the line on which it starts."""
    decoder, line, last, end = json.JSONDecoder(), first_line, 0, 0
    while visible := _VISIBLE.search(text, end):
        line, last = line + text.count("\n", last, visible.start()), visible.start()
        try:
            value, end = decoder.raw_decode(text, last)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{name}, line {line}: the record that starts here is not JSON ({error.msg}: line "
                f"{first_line + error.lineno - 1}, column {error.colno}). Correct or delete it; "
                "--skip passes over lines above the records."
            ) from None
        if not isinstance(value, dict | list):
            raise InputError(
                f'{name}, line {line}: a record must be an object or a list, as in {{"a": 1}}.'
            )
        yield line, value


def _rows_of(document: Any, name: str) -> list[Any]:
    """The records in a file that is one JSON value."""
    if isinstance(document, list):
        return document
    if {"columns", "data"} <= document.keys():
        return [dict(zip(document["columns"], row, strict=True)) for row in document["data"]]
    parts = list(document.values())
    lists = [
        part for part in parts if isinstance(part, list) and part and isinstance(part[0], dict)
    ]
    if len(lists) == 1:
        # The records are wrapped, as in {"count": 20, "results": [...]}.
        return lists[0]
    if lists:
        raise InputError(f"{name} holds {len(lists)} lists of records. Save each as its own file.")
    if all(isinstance(part, list) for part in parts):
        return [dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True)]
    if all(isinstance(part, dict) for part in parts):
        # pandas writes {column: {row: value}}, or on request {row: {column: value}}.
        if all(key.isdecimal() for key in document) and not all(map(str.isdecimal, parts[0])):
            return parts
        return [{key: part.get(row) for key, part in document.items()} for row in parts[0]]
    return [document]


def _flattened(record: Any, prefix: str = "") -> Iterator[tuple[str | int, Any]]:
    if not isinstance(record, dict):
        yield from enumerate(record if isinstance(record, list) else [record])
        return
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _columns(records: list[dict[Any, Any]], name: str, notes: list[str]) -> dict[Any, list[Any]]:
    """Each key's cells. Keys that differ only in case or spacing are one, unless a row has both."""
    keys = dict.fromkeys(key for record in records for key in record)
    limits.check_shape(name, len(records), len(keys), len(records) * len(keys) * _CELL_BYTES)
    columns: dict[Any, list[Any]] = {}
    spellings: dict[str, Any] = {}
    for key in keys:
        first = spellings.setdefault(skeleton(str(key)), key)
        if first == key or any(first in record and key in record for record in records):
            columns[key] = [record.get(key) for record in records]
        else:
            columns[first] = [
                r.get(key, cell) for r, cell in zip(records, columns[first], strict=True)
            ]
    if respelled := [key for key in keys if key not in columns]:
        notes.append(f"In {name}, {listed(respelled)} was read as another spelling of a key.")
    return columns
