"""What a command prints, and the files that it writes."""

import argparse
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO, TextIO

from kernellearn.errors import InputError
from kernellearn.runtime.output import replacing


def add_output_flags(command: argparse.ArgumentParser, table: str | None = None) -> None:
    """Declare the flags that `deliver` follows. `table` says what `to_frame` gives, if anything."""
    add = command.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print JSON in place of text")
    add("--html", metavar="FILE", help="also write a self-contained HTML report")
    if table:
        words = f"also write {table}, as .csv, .tsv or .parquet"
        add("--table", dest="table_file", metavar="FILE", help=words)


def deliver(result: Any, options: argparse.Namespace, *, aside: bool = False) -> None:
    """Print a result as text or JSON, and write its page if one is asked for.

    With `aside` it goes to standard error, since standard output holds data.
    """
    from kernellearn import report

    if options.html is not None:
        page = report.as_html(result)
        with replacing(options.html) as file:
            file.write(page.encode())
    if getattr(options, "table_file", None) is not None:
        _write_table(result.to_frame(), options.table_file)
    show(
        report.as_json(result) if options.json else str(result), sys.stderr if aside else sys.stdout
    )


def _write_table(frame: Any, path: str) -> None:
    import pyarrow as pa

    from kernellearn.io.writing import separator_for, write_chunks

    with replacing(path) as file:
        table = pa.Table.from_pandas(frame, preserve_index=False)
        notes = write_chunks([table], file, separator_for(path))
    for note in notes:
        show(f"kernellearn: {note}", sys.stderr)


def check_outputs(options: argparse.Namespace, inputs: Sequence[str]) -> None:
    """Check the files that --html and --table name."""
    from kernellearn.io.writing import separator_for

    check_destinations({"--html": options.html, "--table": options.table_file}, inputs)
    if options.table_file is not None:
        separator_for(options.table_file)


def check_destination(flag: str, output: str | None, inputs: Sequence[str]) -> None:
    """Refuse a hopeless output file before the work, not after it."""
    if output is None:
        return
    destination = os.path.realpath(os.path.expanduser(output))
    if os.path.isdir(destination) or not os.path.isdir(os.path.dirname(destination)):
        raise InputError(f"{flag} must name a file in a folder that exists, got {output!r}.")
    # One file may have several names, through symbolic links or hard ones.
    existing = filter(os.path.exists, map(os.path.expanduser, inputs))
    if os.path.exists(destination) and any(os.path.samefile(destination, p) for p in existing):
        raise InputError(f"{flag} {output} would overwrite an input; name another file.")


def check_destinations(outputs: dict[str, str | None], inputs: Sequence[str]) -> None:
    """`check_destination` for each flag's file, of which no two may be the same."""
    taken: dict[str, str] = {}
    for flag, output in outputs.items():
        check_destination(flag, output, inputs)
        path = output and os.path.realpath(os.path.expanduser(output))
        if path and taken.setdefault(path, flag) != flag:
            raise InputError(f"{taken[path]} and {flag} name the same file; give each its own.")


@contextmanager
def standard_output() -> Iterator[BinaryIO]:
    """Standard output, for bytes. A reader that stops early, as `head` does, is no error."""
    try:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    except OSError as error:
        _give_up(sys.stdout, error)


def show(text: str, stream: TextIO | None) -> None:
    """Print on any terminal, or on none. A reader that stops early, as `head` does, is no error."""
    if stream is None:
        return
    encoding = stream.encoding or "utf-8"
    if "utf" not in encoding.lower():
        text = text.replace("→", "->").replace("…", "...")
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
    except OSError as error:
        _give_up(stream, error)


def _give_up(stream: TextIO, error: OSError) -> None:
    # Python flushes once more on its way out, and would change the exit code if that failed.
    with suppress(OSError), open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())
    if not isinstance(error, BrokenPipeError):
        raise InputError(f"The result cannot be printed: {error.strerror}.") from None
