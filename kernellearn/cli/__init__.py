"""The `kernellearn` command. Its exit codes are diff's.

Each command is a module with `add_to(commands)`, which declares its flags, and `run(options)`,
which returns whether it found something. A command imports the library only once it runs, so that
--help is quick and a broken install exits with 2.
"""

import argparse
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from kernellearn import __version__
from kernellearn.cli import changes, compare, copies, fit, monitor, predict
from kernellearn.cli.output import show
from kernellearn.errors import InputError, KernelLearnError
from kernellearn.messages import printable

NOTHING_FOUND, FOUND, ERROR, INTERRUPTED = 0, 1, 2, 130
_COMMANDS = (compare, copies, fit, predict, monitor, changes)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit code."""
    try:
        options = _parser().parse_args(argv)
        return FOUND if options.run(options) else NOTHING_FOUND
    except KeyboardInterrupt:
        return INTERRUPTED
    except KernelLearnError as error:
        message = str(error)
    except Exception as error:  # Python would exit with 1, which here means "different".
        message = f"unexpected {type(error).__name__}: {error}"
    # If even the message cannot be written, the exit code must still say "error".
    with suppress(InputError, ValueError):
        show(f"kernellearn: error: {printable(message)}", sys.stderr)
    return ERROR


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="kernellearn", description="Compare tables, predict from them, and watch them change."
    )
    parser.add_argument("--version", action="version", version=f"kernellearn {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for command in _COMMANDS:
        command.add_to(commands).set_defaults(run=command.run)
    return parser
