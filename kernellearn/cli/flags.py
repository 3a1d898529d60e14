"""The flags that all commands share: for files, for columns, and for the machine."""

import argparse
from collections.abc import Sequence
from itertools import cycle, islice
from typing import TYPE_CHECKING, Any

from kernellearn.errors import InputError

if TYPE_CHECKING:
    from kernellearn.io.cells import Cells
    from kernellearn.io.options import Overrides

SEVERAL: dict[str, Any] = {"nargs": "+", "action": "extend"}


def add_file_flags(command: argparse.ArgumentParser) -> None:
    """Declare the flags that `read_files` follows."""
    add = command.add_argument_group("reading files (guessed by default)").add_argument
    add("--sheet", metavar="NAME", action="append", help="a name or a number; twice for one a file")
    add("--separator", metavar="CHAR", help="one character, tab or space")
    add("--decimal", metavar="CHAR", help="the decimal mark: . or ,")
    add("--encoding", metavar="NAME", help="such as utf-16-le or cp1251")
    add("--header", choices=["auto", "yes", "no"], default="auto", help="is there a row of names?")
    add("--no-header", dest="header", action="store_const", const="no", help="as --header no")
    add("--skip", type=int, default=0, metavar="N", help="the number of lines above the table")


def read_files(paths: Sequence[str], options: argparse.Namespace) -> list["Cells"]:
    """The cells of each file."""
    from kernellearn.io.reading import read_cells

    return list(map(read_cells, paths, overrides_for(paths, options)))


def overrides_for(paths: Sequence[str], options: argparse.Namespace) -> list["Overrides"]:
    """What the flags say of each file."""
    from kernellearn.io.options import Overrides

    if paths.count("-") > 1:
        raise InputError("Only one table can come from standard input; save the other to a file.")
    if len(options.sheet or ()) > len(paths):
        raise InputError("Give --sheet once for all files, or once for each.")
    hints = {key: getattr(options, key) for key in ("separator", "decimal", "encoding", "skip")}
    hints["header"] = {"yes": True, "no": False}.get(options.header, "auto")
    hints["keep_empty"] = "" in (options.missing or ())
    sheets = islice(cycle(options.sheet or [None]), len(paths))
    return [Overrides.of(**hints, sheet=sheet) for sheet in sheets]


def add_column_flags(command: argparse.ArgumentParser) -> None:
    """Declare the flags that `column_arguments` passes on."""
    add = command.add_argument_group("columns").add_argument
    add("--ignore", metavar="COLUMN", **SEVERAL, help="leave these columns out")
    add("--only", metavar="COLUMN", **SEVERAL, help="use just these, even IDs or dates")
    add("--type", metavar="NAME=KIND", **SEVERAL, help="number, category, text, id or date")
    add("--missing", metavar="CODE", **SEVERAL, help="further codes for no value, or COLUMN=CODE")
    add("--dayfirst", action=argparse.BooleanOptionalAction, help="is 01/02/2024 in February?")


def column_arguments(options: argparse.Namespace) -> dict[str, Any]:
    """What the flags say of the columns, as the library's keyword arguments."""
    words = options.type or []
    if stray := [word for word in words if "=" not in word]:
        raise InputError(f"--type takes NAME=KIND, as in postcode=category, not {stray[0]!r}.")
    types = {name: kind.strip().lower() for name, _, kind in (w.rpartition("=") for w in words)}
    return {key: getattr(options, key) for key in ("ignore", "only", "missing", "dayfirst")} | {
        "types": types
    }


def add_confidence_flag(add: Any) -> None:
    """Declare the flag for the intervals' level, by a parser's or a group's `add_argument`."""
    add(
        "--confidence-level",
        type=float,
        default=0.95,
        metavar="P",
        help="of intervals (default: 0.95)",
    )


def add_machine_flags(command: argparse.ArgumentParser, *, cluster: bool = True) -> None:
    """Declare the flags for the seed, the threads and a cluster."""
    add = command.add_argument_group("computing").add_argument
    add("--seed", type=int, default=0, metavar="N", help="the random seed (default: 0)")
    add("--jobs", type=int, metavar="N", help="threads (default: one for each core)")
    if cluster:
        add("--scheduler", metavar="ADDRESS", help="run on the Dask cluster with this scheduler")
