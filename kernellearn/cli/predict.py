"""`kernellearn predict`: a model and a table of any length in; a file of predictions out."""

import argparse
import os
from typing import Any

from kernellearn import arguments
from kernellearn.cli import flags
from kernellearn.cli.output import add_output_flags, check_destinations, deliver, standard_output
from kernellearn.errors import InputError
from kernellearn.messages import printable
from kernellearn.runtime.output import replacing


def add_to(commands: Any) -> argparse.ArgumentParser:
    """Declare the command and its flags."""
    command: argparse.ArgumentParser = commands.add_parser(
        "predict",
        help="apply a fitted model to a table",
        usage="kernellearn predict MODEL TABLE [--out FILE] [options]",
        description="Write each row's IDs and prediction, with an interval or the probabilities. "
        "--type NAME=id copies any other column too.",
        epilog="Exit code: 0 done, 2 error.",
    )
    command.prog = "kernellearn predict"
    add = command.add_argument
    add("model", metavar="MODEL", help="the file that `kernellearn fit` or kl.save wrote")
    add("table", metavar="TABLE", help="a table's file, or - for standard input")
    add("--out", metavar="FILE", help="a .csv, .tsv or .parquet file (default: print CSV)")
    flags.add_confidence_flag(add)
    add("--jobs", type=int, metavar="N", help="threads (default: one for each core)")

    flags.add_column_flags(command)
    flags.add_file_flags(command)
    add_output_flags(command)
    return command


def run(options: argparse.Namespace) -> bool:
    """Predict chunk by chunk, and report."""
    out = None if options.out == "-" else options.out
    check_destinations({"--out": out, "--html": options.html}, [options.model, options.table])
    level = arguments.probability("--confidence-level", options.confidence_level)

    from kernellearn.columns.hints import Hints
    from kernellearn.io.chunks import read_chunks
    from kernellearn.io.writing import separator_for, write_chunks
    from kernellearn.predicting.batch import Predictions
    from kernellearn.runtime.runner import Runner

    separator = separator_for(out or "")
    hints = Hints.of(flags.column_arguments(options)["types"], options.missing, options.dayfirst)
    predictions = Predictions(_model(options), level, hints, options.ignore, options.only)
    chunks = read_chunks(options.table, *flags.overrides_for([options.table], options))
    tables = predictions.tables(Runner().track(chunks, "chunks"))
    with replacing(out) if out else standard_output() as file:
        notes = write_chunks(tables, file, separator)
        predictions.notes += notes
        predictions.destination = printable(out or "standard output")
    if predictions.destination:
        # Where the predictions are printed, the report must not get among them.
        deliver(predictions, options, aside=not out)
    return False


def _model(options: argparse.Namespace) -> Any:
    from kernellearn import KernelClassifier, KernelRegressor, load

    model = load(options.model)
    if not isinstance(model, KernelClassifier | KernelRegressor):
        raise InputError(
            f"{printable(os.fspath(options.model))} holds a {type(model).__name__}. Name the file "
            "of a KernelRegressor or a KernelClassifier, as `kernellearn fit --out` writes."
        )
    return model.set_params(n_jobs=options.jobs)
