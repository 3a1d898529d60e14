"""Reading Weka's ARFF files, through liac-arff."""

import re

import arff
import pandas as pd

from kernellearn.errors import InputError
from kernellearn.io import limits
from kernellearn.io.cells import Cells
from kernellearn.io.containers import cells_of
from kernellearn.io.failures import unreadable
from kernellearn.io.numerals import is_number
from kernellearn.messages import printable

_CELL_BYTES = 50
_ATTRIBUTE = r"""(?i)^(\s*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)"""
# The library knows no dates, cuts the fractions off what is declared an integer, and wants a space
# after a keyword. The declarations are reworded to suit it.
_REWORDED = {
    _ATTRIBUTE + r"date\b.*": r"\1string",
    _ATTRIBUTE + r"(?:integer|real|numeric)\b.*": r"\1numeric",
    r"^\s*(@\w+)\s+": r"\1 ",
}


def read_arff(text: str, name: str, notes: list[str]) -> Cells:
    """The pandas frame in an ARFF file, dense or sparse."""
    rows = text.count("\n") + 1
    limits.check_shape(name, rows, 0, rows * _CELL_BYTES)
    lines = [_reworded(line) if "@" in line else line for line in re.split(r"\r\n?|\n", text)]
    width = sum(line.lower().startswith("@attribute") for line in lines)
    limits.check_shape(name, rows, width, rows * width * _CELL_BYTES)
    with unreadable(name, "ARFF file"):
        try:
            stored = arff.load(lines)
        except arff.ArffException as error:
            raise InputError(
                f"{name} is not valid ARFF: {printable(error, 200)} Correct that line."
            ) from None
    frame = pd.DataFrame(stored["data"], columns=[key for key, _ in stored["attributes"]])
    for key, kind in stored["attributes"]:
        # Other labels are typed as in any file; numerals would be mistaken for measurements.
        if isinstance(kind, list) and all(is_number(str(label)) for label in kind):
            frame[key] = pd.Categorical(frame[key], dict.fromkeys(kind))
    frame.attrs["notes"] = notes
    return cells_of(frame, name)


def _reworded(line: str) -> str:
    for pattern, replacement in _REWORDED.items():
        line = re.sub(pattern, replacement, line)
    return line
