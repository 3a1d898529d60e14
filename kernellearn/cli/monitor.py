"""`kernellearn monitor`: start one on a reference, check a batch, and end an alarm."""

import argparse
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from kernellearn.cli import flags
from kernellearn.cli.output import add_output_flags, check_destination, deliver
from kernellearn.errors import EmptyTableError, InputError
from kernellearn.messages import printable
from kernellearn.runtime.output import discard_drafts

if TYPE_CHECKING:
    from kernellearn.streams.watching.monitor import Monitor

_PATIENCE = 600


def add_to(commands: Any) -> argparse.ArgumentParser:
    """Declare the command and its flags."""
    command: argparse.ArgumentParser = commands.add_parser(
        "monitor",
        help="check batch after batch against a reference",
        description="Watch a stream of batches, within a budget for false alarms.",
    )
    actions = command.add_subparsers(dest="action", required=True)
    codes = "Exit code: 0 quiet, 1 alarm, 2 error."

    start = actions.add_parser("start", help="learn what ordinary batches are like")
    add = start.add_argument
    add("table", metavar="REFERENCE", help="a file of ordinary batches, or - for standard input")
    add("--state", metavar="FILE", required=True, help="where the monitor is kept")
    add("--replace", action="store_true", help="overwrite a monitor that is kept there")
    add(
        "--batches",
        metavar="COLUMN|N",
        help="what marks a batch, or its rows (default: as checked)",
    )
    add("--time", metavar="COLUMN", help="the dates for weekdays and seasons (default: guessed)")
    add("--alpha", type=float, default=0.05, help="the chance of any false alarm (default: 0.05)")
    add("--horizon", type=int, default=100, metavar="N", help="in so many checks (default: 100)")

    check = actions.add_parser("check", help="add a batch to the evidence", epilog=codes)
    reset = actions.add_parser("reset", help="end an alarm, and forget the evidence")
    for action in (check, reset):
        action.add_argument("state", metavar="STATE", help="the file that `monitor start` wrote")
    check.add_argument("table", metavar="BATCH", help="a table's file, or - for standard input")
    for action in (start, check):
        flags.add_column_flags(action)
        flags.add_file_flags(action)
    for action in (start, check, reset):
        add_output_flags(action)
    return command


def run(options: argparse.Namespace) -> bool:
    """Do the action and report. Returns whether a check found an alarm on."""
    from kernellearn.streams.watching.status import Status

    tables = [options.table] if "table" in options else []
    check_destination("--state", options.state, tables)
    check_destination("--html", options.html, [*tables, options.state])
    if options.html and os.path.realpath(options.html) == os.path.realpath(options.state):
        raise InputError("--html and --state name the same file; name another for the page.")
    status = Status(*{"start": _start, "check": _check, "reset": _reset}[options.action](options))
    deliver(status, options)
    return status.is_alarming


def _start(options: argparse.Namespace) -> tuple[Any, ...]:
    from kernellearn.columns.names import find_name
    from kernellearn.storage import save
    from kernellearn.streams.watching.monitor import Monitor

    with _locked(options.state):
        if os.path.exists(os.path.expanduser(options.state)) and not options.replace:
            raise InputError(
                f"{printable(options.state)} exists, and its history would be lost. Name another "
                "file, or add --replace."
            )
        (cells,) = flags.read_files([options.table], options)
        batches = options.batches
        if (
            batches
            and batches.isdecimal()
            and not (cells.has_header and find_name(batches, cells.columns))
        ):
            batches = int(batches)
        settings = {key: getattr(options, key) for key in ("alpha", "horizon", "time")}
        monitor = Monitor(cells, batches=batches, **settings, **flags.column_arguments(options))
        save(monitor, options.state)
    return (monitor,)


def _check(options: argparse.Namespace) -> tuple[Any, ...]:
    from kernellearn.columns.hints import Hints
    from kernellearn.storage import save

    hints = Hints.of(flags.column_arguments(options)["types"], options.missing, options.dayfirst)
    try:
        batch: Any = flags.read_files([options.table], options)[0]
    except EmptyTableError:
        batch = []
    with _locked(options.state):
        monitor = _opened(options.state)
        reader = monitor._reader.told(hints, options.ignore, options.only)
        result = monitor._check(reader.read(batch))
        save(monitor, options.state)
    return monitor, result


def _reset(options: argparse.Namespace) -> tuple[Any, ...]:
    from kernellearn.storage import save

    with _locked(options.state):
        monitor = _opened(options.state)
        monitor.reset()
        save(monitor, options.state)
    return (monitor,)


def _opened(state: str) -> "Monitor":
    from kernellearn.storage import load
    from kernellearn.streams.watching.monitor import Monitor

    if not isinstance(monitor := load(state), Monitor):
        raise InputError(
            f"{printable(state)} holds a {type(monitor).__name__}, and no monitor. Name the file "
            "that `kernellearn monitor start` wrote."
        )
    return monitor


@contextmanager
def _locked(state: str) -> Iterator[None]:
    """Commands on one state take turns. The system frees the lock of one that is killed."""
    from filelock import FileLock, Timeout

    lock = FileLock(f"{os.path.realpath(os.path.expanduser(state))}.lock")
    try:
        lock.acquire(timeout=_PATIENCE)
    except Timeout:
        raise InputError(
            f"Another command has held {printable(state)} for {_PATIENCE // 60} minutes. Let it "
            "finish or end it, and try again."
        ) from None
    except OSError as error:
        raise InputError(
            f"{printable(state)} cannot be locked: {error.strerror}. Keep it in a folder that you "
            "may write to."
        ) from None
    try:
        discard_drafts(state)
        yield
    finally:
        lock.release()
