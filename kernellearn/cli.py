"""The `kernellearn` command. Its exit codes are diff's."""

import argparse
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TextIO

from kernellearn import __version__
from kernellearn.errors import InputError, KernelLearnError
from kernellearn.messages import printable

if TYPE_CHECKING:
    from kernellearn.tables import Comparison
    from kernellearn.tables.many import PairwiseComparison

NO_DIFFERENCE, DIFFERENT, ERROR, INTERRUPTED = 0, 1, 2, 130
_SECONDS_TO_CONNECT = 10
# These flags are arguments of `compare` as they stand.
_PASSED_ON = (
    "ignore", "only", "missing", "groups", "strata", "blocks", "alpha", "min_auc", "min_share",
    "strict", "max_pairs",
)  # fmt: skip


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit code."""
    try:
        return _run(_parser().parse_args(argv))
    except KeyboardInterrupt:
        return INTERRUPTED
    except KernelLearnError as error:
        message = str(error)
    except Exception as error:  # Python would exit with 1, which here means "different".
        message = f"unexpected {type(error).__name__}: {error}"
    # If even the message cannot be written, the exit code must still say "error".
    with suppress(InputError, ValueError):
        _print(f"kernellearn: error: {printable(message)}", sys.stderr)
    return ERROR


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="kernellearn", description="Do two samples differ, and by how much?")
    parser.add_argument("--version", action="version", version=f"kernellearn {__version__}")
    command = parser.add_subparsers(dest="command", required=True).add_parser(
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
    several: dict[str, Any] = {"nargs": "+", "action": "extend"}

    add = command.add_argument_group("rows and columns").add_argument
    add("--by", metavar="COLUMN", help="compare the rows of A by the values of this column")
    add("--values", nargs="+", metavar="V", help="the values to compare (default: all)")
    add("--control", metavar="V", help="compare each other value with this one, not all pairs")
    add("--ignore", metavar="COLUMN", **several, help="leave these columns out")
    add("--only", metavar="COLUMN", **several, help="compare just these, even IDs or dates")
    add("--type", metavar="NAME=KIND", **several, help="number, category, text, id or date")
    add("--groups", metavar="COLUMN", help="rows with one value here are dependent, and count once")
    add("--strata", metavar="COLUMN", help="compare only within the values of this column")
    add("--blocks", type=_blocks, metavar="N", help="for rows in time order: a length, or auto")

    add = command.add_argument_group("the test").add_argument
    add("--alpha", type=float, default=0.05, help="the significance level (default: 0.05)")
    add("--min-auc", type=float, metavar="AUC", help="let a difference with a lower AUC pass")
    add("--min-share", type=float, metavar="S", help="but not a clear change in this share of rows")
    add("--strict", action="store_true", help="a lost, new, emptied or retyped column fails too")
    add("--seed", type=int, default=0, metavar="N", help="the random seed (default: 0)")
    add("--resamples", type=int, default=999, metavar="N", help="permutations (default: 999)")
    add("--max-pairs", type=_budget, default="auto", metavar="N", help="N, all, or auto (2e9)")
    add("--jobs", type=int, metavar="N", help="threads (default: one for each core)")
    add("--scheduler", metavar="ADDRESS", help="run on the Dask cluster with this scheduler")

    add = command.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print JSON in place of text")
    add("--html", metavar="FILE", help="also write a self-contained HTML report")

    add = command.add_argument_group("reading files (guessed by default)").add_argument
    add("--sheet", metavar="NAME", action="append", help="a name or a number; twice for one a file")
    add("--separator", metavar="CHAR", help="one character, tab or space")
    add("--decimal", metavar="CHAR", help="the decimal mark: . or ,")
    add("--encoding", metavar="NAME", help="such as utf-16-le or cp1251")
    add("--header", choices=["auto", "yes", "no"], default="auto", help="is there a row of names?")
    add("--no-header", dest="header", action="store_const", const="no", help="as --header no")
    add("--skip", type=int, default=0, metavar="N", help="the number of lines above the table")
    add("--missing", metavar="CODE", **several, help="further codes for no value, or COLUMN=CODE")
    return parser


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


def _types(words: list[str]) -> dict[str, str]:
    if stray := [word for word in words if "=" not in word]:
        raise InputError(f"--type takes NAME=KIND, as in postcode=category, not {stray[0]!r}.")
    return {name: kind.strip().lower() for name, _, kind in (w.rpartition("=") for w in words)}


def _run(options: argparse.Namespace) -> int:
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
    if paths.count("-") > 1:
        raise InputError("Only one table can come from standard input; save the other to a file.")
    if len(options.sheet or ()) > len(paths):
        raise InputError("Give --sheet once for all files, or once for each.")
    if options.html is not None:
        _check_destination(options.html, paths)
    # Imported here, so that --help is quick and a broken install exits with 2.
    from kernellearn import report

    result = _compare(paths, options)
    if options.html is not None:
        try:
            Path(options.html).write_text(report.as_html(result), "utf-8")
        except OSError as error:
            raise InputError(
                f"--html {options.html} cannot be written: {error.strerror}."
            ) from None
    _print(report.as_json(result) if options.json else str(result), sys.stdout)
    return DIFFERENT if result.different else NO_DIFFERENCE


def _check_destination(html: str, inputs: list[str]) -> None:
    """Refuse a hopeless report file before the work, not after it."""
    destination = os.path.realpath(html)
    if os.path.isdir(destination) or not os.path.isdir(os.path.dirname(destination)):
        raise InputError(f"--html must name a file in a folder that exists, got {html!r}.")
    # One file may have several names, through symbolic links or hard ones.
    existing = filter(os.path.exists, map(os.path.expanduser, inputs))
    if os.path.exists(html) and any(os.path.samefile(html, path) for path in existing):
        raise InputError(f"--html {html} would overwrite an input; name another file.")


def _compare(paths: list[str], options: argparse.Namespace) -> "Comparison | PairwiseComparison":
    from kernellearn.io.frames import load
    from kernellearn.io.options import Overrides
    from kernellearn.io.table import find_name
    from kernellearn.tables import compare
    from kernellearn.tables.many import compare_parts
    from kernellearn.tables.partition import split_by
    from kernellearn.tables.settings import Settings

    header = {"yes": True, "no": False}.get(options.header, "auto")
    hints = {key: getattr(options, key) for key in ("separator", "decimal", "encoding", "skip")}
    missing = [code.strip() for code in options.missing or ()]
    tables = [
        load(path, path, Overrides.of(**hints, header=header, sheet=sheet), missing=missing)
        for path, sheet in zip(paths, cycle(options.sheet or [None]))
    ]
    if options.by is not None:
        tables = split_by(tables[0], options.by, options.values, options.control)
        # The column of --by is gone from the parts, so what was said of it is not passed on.
        options.missing, options.type = (
            [word for word in words or () if not find_name(word.rpartition("=")[0], [options.by])]
            for words in (options.missing, options.type)
        )
    settings: dict[str, Any] = {name: getattr(options, name) for name in _PASSED_ON} | {
        "types": _types(options.type or []),
        "n_resamples": options.resamples,
        "rng": options.seed,
        "n_jobs": options.jobs,
    }
    with _cluster(options.scheduler) as executor:
        if len(tables) == 2:
            return compare(tables[0], tables[1], **settings, executor=executor)
        return compare_parts(
            tables,
            Settings(**settings, executor=executor),
            with_control=options.control is not None,
        )


@contextmanager
def _cluster(address: str | None) -> Iterator[Any]:
    """A Dask client for the scheduler at `address`, or None without one."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs the dask extra: pip install '.[dask]' in a clone."
        ) from None
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"--scheduler {address} cannot be reached ({error}). Give the address that `dask "
            "scheduler` prints."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_SECONDS_TO_CONNECT)
        except TimeoutError:
            raise InputError(
                f"--scheduler {address} has no workers. Start one with `dask worker {address}`."
            ) from None
        yield client


def _print(text: str, stream: TextIO | None) -> None:
    """Print on any terminal, or on none. A reader that stops early, as `head` does, is no error."""
    if stream is None:
        return
    encoding = stream.encoding or "utf-8"
    if "utf" not in encoding.lower():
        text = text.replace("→", "->").replace("…", "...")
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
    except OSError as error:
        # Python flushes once more on its way out, and would change the exit code if that failed.
        with suppress(OSError), open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"The result cannot be printed: {error.strerror}.") from None
