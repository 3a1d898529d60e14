"""`kernellearn copies`: which rows of a synthetic table were taken from the real one."""

import argparse
from typing import Any

from kernellearn.cli import flags
from kernellearn.cli.output import add_output_flags, check_outputs, deliver


def add_to(commands: Any) -> argparse.ArgumentParser:
    """Declare the command and its flags."""
    command: argparse.ArgumentParser = commands.add_parser(
        "copies",
        help="find rows of a synthetic table that copy real ones",
        description="Test whether B holds exact or near copies of A's rows, and list them.",
        epilog="Exit code: 0 no copying detected, 1 copies found, 2 error.",
    )
    command.add_argument("real", metavar="A", help="the file that a generator learned from")
    command.add_argument("synthetic", metavar="B", help="the file that it made")
    add = command.add_argument_group("the test").add_argument
    add("--holdout", metavar="FILE", help="real rows that the generator never saw")
    add("--alpha", type=float, default=0.05, help="the significance level (default: 0.05)")
    add("--resamples", type=int, default=999, metavar="N", help="permutations (default: 999)")
    flags.add_column_flags(command)
    flags.add_file_flags(command)
    flags.add_machine_flags(command, cluster=False)
    add_output_flags(command, table="a row for each pair")
    return command


def run(options: argparse.Namespace) -> bool:
    """Search and report. Returns whether there are copies."""
    from kernellearn.columns.table import Table
    from kernellearn.tables import find_copies

    paths = [path for path in (options.real, options.synthetic, options.holdout) if path]
    check_outputs(options, paths)
    real, synthetic, *holdout = (Table.of(cells, "") for cells in flags.read_files(paths, options))
    result = find_copies(
        real, synthetic, holdout=holdout[0] if holdout else None, alpha=options.alpha,
        n_resamples=options.resamples, rng=options.seed, n_jobs=options.jobs,
        **flags.column_arguments(options),
    )  # fmt: skip
    deliver(result, options)
    return result.found
