"""`kernellearn changes`: where a history changed."""

import argparse
from typing import Any

from kernellearn.cli import flags
from kernellearn.cli.output import add_output_flags, check_destination, deliver


def add_to(commands: Any) -> argparse.ArgumentParser:
    """Declare the command and its flags."""
    command: argparse.ArgumentParser = commands.add_parser(
        "changes",
        help="find where a history changed",
        description="Find the rows at which a series or a table changed, and in which columns.",
        epilog="Exit code: 0 no change, 1 changes, 2 error.",
    )
    add = command.add_argument
    add("table", metavar="HISTORY", help="a table's file, or - for standard input")
    add("--time", metavar="COLUMN", help="what puts the rows in order (default: sorted dates)")
    add("--seed", type=int, default=0, metavar="N", help="the random seed (default: 0)")
    add = command.add_mutually_exclusive_group().add_argument
    add("--alpha", type=_level, default=0.05, help="the chance of a false change (default: 0.05)")
    add("--describe", action="store_true", help="the best description, without a test")
    flags.add_column_flags(command)
    flags.add_file_flags(command)
    add_output_flags(command)
    return command


def run(options: argparse.Namespace) -> bool:
    """Search and report. Returns whether there is a change."""
    from kernellearn.streams.segmenting.changes import change_points

    check_destination("--html", options.html, [options.table])
    result = change_points(
        flags.read_files([options.table], options)[0],
        alpha=None if options.describe else options.alpha,
        time=options.time,
        rng=options.seed,
        **flags.column_arguments(options),
    )
    deliver(result, options)
    return result.is_alarming


def _level(text: str) -> float | None:
    try:
        return None if text.lower() == "none" else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"give a number or none, not {text!r}") from None
