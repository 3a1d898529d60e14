"""Reading a sheet of an Excel or OpenDocument workbook, through calamine."""

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from itertools import starmap
from pathlib import Path
from typing import Any

import psutil
import pyarrow as pa

from kernellearn.errors import InputError
from kernellearn.io import limits
from kernellearn.io.cells import Cells
from kernellearn.io.containers import cells_from
from kernellearn.io.layout import Layout
from kernellearn.io.options import Overrides
from kernellearn.io.records import FileRecord, head_of
from kernellearn.io.rows import Rows
from kernellearn.messages import listed, option, quoted
from kernellearn.runtime.memory import available_bytes

# A sheet's cells take up to this many times the bytes of the XML that they are stored in.
_MEMORY_PER_BYTE = 6


def read_workbook(data: bytes, name: str, overrides: Overrides) -> Cells:
    """The table on the sheet that `overrides` names, or else on the first sheet that has one."""
    limits.from_extra("excel", "python_calamine", name)
    with limits.unreadable(name, "workbook"):
        names, sheet, first_line, rows = _read_in_own_process(data, name, overrides.sheet)
    if sheet is None:
        raise InputError(
            f"{name} has no sheet {quoted(overrides.sheet or 1)}. With {option('sheet')}, give a "
            f"number from 1 or one of {listed(names, 20)}."
        )
    notes = []
    if others := [other for other in names if other != sheet]:
        if overrides.sheet is None:
            notes.append(
                f"In {name}, sheet {quoted(sheet)} was read, and not {listed(others)}; --sheet "
                "overrides that."
            )
        name = f"{name}, sheet {quoted(sheet)}"

    # The table is found in the cells' text, as in a CSV file.
    numbered = [(line, row) for line, row in enumerate(rows, first_line) if line > overrides.skip]
    layout = Layout(list(head_of(starmap(_record, numbered))), name, overrides, ",", False)
    text, positions = Rows(name, layout, overrides.keep_empty).cells(
        starmap(_record, numbered), notes
    )
    body = [] if text.lines is None else [rows[line - first_line] for line in text.lines]
    values = ([None if row[at] == "" else row[at] for row in body] for at in positions)
    stored = cells_from(list(text.columns), values, name, [])
    mixed = {
        k: text.columns[k]
        for k, c in stored.columns.items()
        if c.type in (pa.string(), pa.large_string(), pa.null())
    }
    return replace(
        text,
        columns=stored.columns | mixed,
        separator=",",
        decimal=overrides.decimal,
        with_points=stored.with_points,
    )


def _record(line: int, row: list[Any]) -> FileRecord:
    """A row as a CSV file would spell it, with every digit."""
    return FileRecord(
        line,
        [
            cell.strip() if isinstance(cell, str) else str(cell).removesuffix(" 00:00:00")
            for cell in row
        ],
    )


def _read_in_own_process(data: bytes, name: str, sheet: str | None) -> Any:
    """What `sheet_process.py` answers. On Linux, its memory is capped."""
    cap = int(min(available_bytes() / 2, _MEMORY_PER_BYTE * limits.most_bytes(len(data))))
    command = [sys.executable, "-P", str(Path(__file__).with_name("sheet_process.py"))]
    # The library may be on a path that the caller added.
    env, pipe = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}, subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=env) as process:
        if psutil.LINUX:
            # The program waits for its input, so the cap is in place before any is read.
            with suppress(psutil.Error):
                psutil.Process(process.pid).rlimit(psutil.RLIMIT_AS, (cap, cap))
        output, errors = process.communicate(pickle.dumps((data, sheet)))
    if process.returncode == 0:
        return pickle.loads(output)
    complaint = errors.decode(errors="replace").strip()
    if process.returncode < 0 or "MemoryError" in complaint or "limit exceeded" in complaint:
        raise InputError(
            f"{name} is too large: its cells need more than the limit of {cap / 1e6:,.0f} MB. "
            "Delete any stray cell far below or beside the table, or save the sheet as CSV."
        )
    raise ValueError(complaint.rpartition("\n")[2].partition(": ")[2])
