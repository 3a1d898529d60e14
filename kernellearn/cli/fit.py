"""`kernellearn fit`: a table in; a model, and a report on how far to trust it, out."""

import argparse
from typing import Any

from kernellearn import arguments
from kernellearn.cli import flags
from kernellearn.cli.cluster import connected
from kernellearn.cli.output import add_output_flags, check_destinations, deliver


def add_to(commands: Any) -> argparse.ArgumentParser:
    """Declare the command and its flags."""
    command: argparse.ArgumentParser = commands.add_parser(
        "fit",
        help="learn to predict one column of a table",
        usage="kernellearn fit TABLE --target COLUMN [--out MODEL] [options]",
        description="Fit a model to a table, and test it on rows that it has not seen.",
        epilog="Exit code: 0 done, 2 error.",
    )
    command.prog = "kernellearn fit"
    add = command.add_argument
    add("table", metavar="TABLE", help="a table's file, or - for standard input")
    add("--target", metavar="COLUMN", required=True, help="the numbers or classes to predict")
    add("--out", metavar="MODEL", help="the file for the model, such as price.kl")

    add = command.add_argument_group("the test (found by default)").add_argument
    add("--groups", metavar="COLUMN", help="rows with one value here are held out together")
    add("--time", metavar="COLUMN", help="hold out the rows that are latest by this column")
    flags.add_confidence_flag(add)

    flags.add_column_flags(command)
    flags.add_file_flags(command)
    flags.add_machine_flags(command)
    add_output_flags(command)
    return command


def run(options: argparse.Namespace) -> bool:
    """Fit, save and report."""
    check_destinations({"--out": options.out, "--html": options.html}, [options.table])
    level = arguments.probability("--confidence-level", options.confidence_level)
    seed = arguments.integer("--seed", options.seed, least=0)

    from kernellearn.columns.hints import Hints
    from kernellearn.columns.table import Table
    from kernellearn.predicting.fitting import fit_and_assess
    from kernellearn.predicting.task import Task
    from kernellearn.storage import save

    given = flags.column_arguments(options)
    task = Task.of(
        Table.of(flags.read_files([options.table], options)[0], ""),
        options.target,
        Hints.of(given["types"], options.missing, options.dayfirst),
        **{key: getattr(options, key) for key in ("ignore", "only", "groups", "time")},
    )
    if options.out is None:
        task.notes.append("The model was not saved; --out FILE does that.")
    with connected(options.scheduler) as executor:
        assessment = fit_and_assess(task, level, seed, n_jobs=options.jobs, executor=executor)
    if options.out is not None:
        # The threads of this machine are no concern of the one that will predict.
        save(assessment.model.set_params(n_jobs=None), options.out)
    deliver(assessment, options)
    return False
