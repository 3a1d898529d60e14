"""Reading Weka's ARFF files, through liac-arff."""

import re

import pandas as pd

from kernellearn.errors import InputError
from kernellearn.io import limits
from kernellearn.io.cells import Cells
from kernellearn.io.containers import cells_from
from kernellearn.messages import printable

_CELL_BYTES = 50
# None of these patterns goes back over what it has matched, so a long line takes no long time.
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"(?i)\s*+@attribute\s*+({_QUOTED}|[^\s{{]*+)\s*+(.*)")
_LABEL = re.compile(rf"""({_QUOTED})|([^,\s{{}}'"][^,}}'\\]*+)""")
# The library knows no dates, and cuts the fractions off what is declared an integer.
_TYPES = {
    "date": "string",
    "string": "string",
    **dict.fromkeys(("integer", "real", "numeric"), "real"),
}


def read_arff(text: str, name: str, notes: list[str]) -> Cells:
    """The cells of an ARFF file, dense or sparse. A nominal attribute gives categories."""
    arff = limits.from_extra("arff", "arff", name)
    limits.check_shape(name, rows := text.count("\n") + 1, 0, rows * _CELL_BYTES)
    lines, names = text.split("\n"), []
    for at, line in enumerate(lines):
        if declared := _ATTRIBUTE.match(line):
            names.append(declared[1][1:-1] if declared[1].startswith(("'", '"')) else declared[1])
            lines[at] = f"@attribute a{at} {_plainly(declared[2])}"
        elif re.match(r"(?i)\s*+@relation", line):
            lines[at] = "@relation table"
    limits.check_shape(name, rows, len(names), rows * len(names) * _CELL_BYTES)
    with limits.unreadable(name, "ARFF file"):
        try:
            stored = arff.load(lines)
        except arff.ArffException as error:
            raise InputError(
                f"{name} is not valid ARFF: {printable(error, 200)} Correct that line."
            ) from None
    columns = [
        pd.Categorical(cells, dict.fromkeys(kind)) if isinstance(kind, list) else cells
        for (_, kind), cells in zip(
            stored["attributes"], zip(*stored["data"], strict=True), strict=False
        )
    ]
    return cells_from(names[: len(columns)], columns, name, notes)


def _plainly(kind: str) -> str:
    """An attribute's type in the form that the library reads at once. Others can take it years."""
    if not kind.startswith("{"):
        return _TYPES.get(re.split(r"\W", kind.lower())[0], "unknown")
    labels = [text or f"'{bare.strip()}'" for text, bare in _LABEL.findall(kind.rpartition("}")[0])]
    return "{" + ",".join(labels) + "}" if labels else "unknown"
