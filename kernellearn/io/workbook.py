"""Reading a sheet of an Excel or OpenDocument workbook into a table, through calamine."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from kernellearn.errors import InputError
from kernellearn.io import limits
from kernellearn.io.cells import Cells
from kernellearn.io.failures import require_extra, unreadable
from kernellearn.io.grid import Grid, read_grid
from kernellearn.io.layout import Record
from kernellearn.io.options import Overrides
from kernellearn.messages import listed, option, quoted
from kernellearn.runtime.memory import available_bytes
from kernellearn.runtime.runner import Runner

# A sheet's cells take up to this many times the bytes of the XML that they are stored in.
_MEMORY_PER_BYTE = 6


@dataclass(frozen=True)
class Sheet(Grid):
    """A sheet's cells as text. Its rows are numbered as the spreadsheet shows them."""

    rows: list[list[str]]
    first_line: int

    def records(self) -> Iterator[Record]:
        """Every row after those that are skipped."""
        numbered = enumerate(self.rows, self.first_line)
        return (Record(line, cells) for line, cells in numbered if line > self.skip)

    def most_rows(self) -> int:
        """The number of rows, blank ones too."""
        return len(self.rows)


def read_workbook(data: bytes, name: str, overrides: Overrides, runner: Runner) -> Cells:
    """The table on the sheet that `overrides` names, or else on the first sheet that has one."""
    require_extra(name, "a workbook", "excel", "python_calamine")
    with unreadable(name, "workbook"):
        found = _read_in_own_process(data, name, overrides.sheet)
    if "rows" not in found:
        raise InputError(
            f"{name} has no sheet {quoted(overrides.sheet or 1)}. With {option('sheet')}, give a "
            f"number from 1 or one of {listed(found['names'], 20)}."
        )
    notes = []
    if others := [sheet for sheet in found["names"] if sheet != found["name"]]:
        if overrides.sheet is None:
            notes.append(
                f"In {name}, sheet {quoted(found['name'])} was read, and not {listed(others)}; "
                "--sheet overrides that."
            )
        name = f"{name}, sheet {quoted(found['name'])}"
    sheet = Sheet(name, overrides.skip, ",", found["rows"], found["first_line"])
    return read_grid(sheet, overrides, notes, runner, with_points=found["fractional"])


def _read_in_own_process(data: bytes, name: str, sheet: str | None) -> Any:
    """What `sheet_process.py` prints. On Linux, its memory is capped."""
    cap = int(min(available_bytes() / 2, _MEMORY_PER_BYTE * limits.most_unpacked(len(data))))
    program = Path(__file__).with_name("sheet_process.py")
    command = [sys.executable, "-P", str(program), json.dumps(sheet)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe) as process:
        if psutil.LINUX:
            # The program waits for its input, so the cap is in place before any is read.
            with suppress(psutil.Error):
                psutil.Process(process.pid).rlimit(psutil.RLIMIT_AS, (cap, cap))
        output, errors = process.communicate(data)
    if process.returncode == 0:
        return json.loads(output)
    complaint = errors.decode(errors="replace").strip()
    if process.returncode < 0 or "MemoryError" in complaint or "limit exceeded" in complaint:
        raise InputError(
            f"{name} is too large: its cells need more than the limit of {cap / 1e6:,.0f} MB. "
            "Delete any stray cell far below or beside the table, or save the sheet as CSV."
        )
    raise ValueError(complaint.rpartition("\n")[2].partition(": ")[2])
