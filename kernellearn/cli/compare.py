"""`kernellearn compare`: two tables, or the parts of one."""

import argparse
from typing import TYPE_CHECKING, Any

from kernellearn.cli import flags
from kernellearn.cli.cluster import connected
from kernellearn.cli.output import add_output_flags, check_outputs, deliver
from kernellearn.errors import InputError

if TYPE_CHECKING:
    from kernellearn.tables import Comparison
    from kernellearn.tables.many import PairwiseComparison

# These flags are arguments of `compare` as they stand.
_PASSED_ON = (
    "groups", "strata", "blocks", "covariates", "alpha", "min_auc", "min_share", "strict",
    "max_pairs",
)  # fmt: skip


def add_to(commands: Any) -> argparse.ArgumentParser:
    """Declare the command and its flags."""
    command: argparse.ArgumentParser = commands.add_parser(
        "compare",
        help="compare two tables, or parts of one",
        usage="kernellearn compare A B [options]\n"
        "       kernellearn compare A --by COLUMN [--values V ...] [--control V] [options]",
        description="Test whether two tables differ, and show by how much and where.",
        epilog="Exit code: 0 no difference detected, 1 different, 2 error.",
    )
    command.prog = "kernellearn compare"
    command.add_argument(
        "first", metavar="A", nargs="?", help="a table's file, or - for standard input"
    )
    command.add_argument("second", metavar="B", nargs="?", help="the file to compare it with")

    add = command.add_argument_group("rows").add_argument
    add("--by", metavar="COLUMN", help="compare the rows of A by the values of this column")
    add("--values", nargs="+", metavar="V", help="the values to compare (default: all)")
    add("--control", metavar="V", help="compare each other value with this one, not all pairs")
    add("--groups", metavar="COLUMN", help="rows with one value here are dependent, and count once")
    add("--strata", metavar="COLUMN", help="compare only within the values of this column")
    add("--blocks", type=_blocks, metavar="N", help="rows that move as one; 1 if independent")
    add("--covariates", metavar="COLUMN", **flags.SEVERAL, help="adjust for these columns")

    add = command.add_argument_group("the test").add_argument
    add("--alpha", type=float, default=0.05, help="the significance level (default: 0.05)")
    add("--min-auc", type=float, metavar="AUC", help="let a difference with a lower AUC pass")
    add("--min-share", type=float, metavar="S", help="but not a clear change in this share of rows")
    add(
        "--strict",
        action=argparse.BooleanOptionalAction,
        help="new and filled columns fail too; with --no-strict, not even lost ones do",
    )
    add("--resamples", type=int, default=999, metavar="N", help="permutations (default: 999)")
    add("--max-pairs", type=_budget, default="auto", metavar="N", help="N, all, or auto")

    flags.add_column_flags(command)
    flags.add_file_flags(command)
    flags.add_machine_flags(command)
    add_output_flags(command, table="a row for each column")
    return command


def run(options: argparse.Namespace) -> bool:
    """Compare and report. Returns whether the tables differ."""
    if options.first is None and len(options.values or ()) > 2:
        options.first = options.values.pop()  # The file may follow the values.
    if options.first is None or (options.second is None) == (options.by is None):
        raise InputError(
            "Give either two files, or one file and --by COLUMN, before any flag that takes "
            "several values."
        )
    if options.by is None and (options.values or options.control is not None):
        raise InputError("--values and --control pick values of a column; give --by COLUMN too.")
    paths = [path for path in (options.first, options.second) if path is not None]
    check_outputs(options, paths)
    result = _compare(paths, options)
    deliver(result, options)
    return result.different


def _compare(paths: list[str], options: argparse.Namespace) -> "Comparison | PairwiseComparison":
    from kernellearn.columns.hints import Hints
    from kernellearn.columns.names import find_name
    from kernellearn.columns.table import Table
    from kernellearn.tables import compare
    from kernellearn.tables.many import compare_parts
    from kernellearn.tables.partition import split_by
    from kernellearn.tables.settings import ComparisonSettings

    tables = [Table.of(cells, "") for cells in flags.read_files(paths, options)]
    if options.by is not None:
        hints = Hints.of(
            flags.column_arguments(options)["types"], options.missing, options.dayfirst
        )
        tables = split_by(tables[0], options.by, hints, options.values, options.control)
        # The column of --by is gone from the parts, so what was said of it is not passed on.
        options.missing, options.type = (
            [word for word in words or () if not find_name(word.rpartition("=")[0], [options.by])]
            for words in (options.missing, options.type)
        )
    settings = flags.column_arguments(options) | {key: getattr(options, key) for key in _PASSED_ON}
    settings |= {"n_resamples": options.resamples, "rng": options.seed, "n_jobs": options.jobs}
    with connected(options.scheduler) as executor:
        if len(tables) == 2:
            return compare(tables[0], tables[1], **settings, executor=executor)
        return compare_parts(
            tables,
            ComparisonSettings(**settings, executor=executor),
            with_control=options.control is not None,
        )


def _budget(text: str) -> float | str | None:
    if text in ("auto", "all"):
        return None if text == "all" else text
    try:
        return float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"give a number, all or auto, not {text!r}") from None


def _blocks(text: str) -> int | str:
    if text != "auto" and not text.isdecimal():
        raise argparse.ArgumentTypeError(f"give a number of rows or auto, not {text!r}")
    return text if text == "auto" else int(text)
