"""`read_chunks`: a file of any length, some rows at a time.

Delimited text, JSON lines, Parquet and Feather are read as they are needed. Any other file is read
whole, and then handed out in the same way.
"""

import codecs
import io
import json
import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import pyarrow as pa

from kernellearn.io import limits
from kernellearn.io.arrow import feather_chunks, parquet_chunks
from kernellearn.io.cells import Cells
from kernellearn.io.delimited import delimited_chunks
from kernellearn.io.json_records import read_json
from kernellearn.io.options import Overrides
from kernellearn.io.reading import (
    binary_format,
    decoding,
    guess_encoding,
    located,
    parse,
    read_cells,
    text_format,
)
from kernellearn.io.unpacking import read_pieces, suffix_of, unpacked
from kernellearn.runtime.runner import Runner

_PIECE_BYTES = 1 << 22
_CHUNK_ROWS, _CHUNK_CELLS = 50_000, 1_000_000


def read_chunks(path: str | os.PathLike[str], overrides: Overrides) -> Iterator[tuple[int, Cells]]:
    """What `read_cells` gives, in chunks, each with the position of its first row.

    A chunk's notes cover the file so far.
    """
    first = 0
    for cells in _parts(path, overrides):
        rows = min(_CHUNK_ROWS, 1 + _CHUNK_CELLS // max(len(cells.columns), 1))
        for start in range(0, len(cells), rows):
            columns = {key: column[start : start + rows] for key, column in cells.columns.items()}
            lines = None if cells.lines is None else cells.lines[start : start + rows]
            yield first + start, replace(cells, columns=columns, lines=lines)
        first += len(cells)
    if not first:
        Cells(located(path)[1], {}).unless_empty()


def _parts(path: str | os.PathLike[str], overrides: Overrides) -> Iterator[Cells]:
    """The table in parts of whatever length its format allows."""
    file, name = located(path)
    start, end = _ends(file)
    if file and name and (os.path.isdir(file) or start[:4] == end == b"PAR1"):
        yield from parquet_chunks(file, name, _CHUNK_CELLS)
        return
    if file and start == b"ARROW1":
        yield from feather_chunks(file, name)
        return
    pieces, suffix = read_pieces(file, name, _PIECE_BYTES), suffix_of(file)
    head = next(pieces, b"")
    is_long_text = len(head) == _PIECE_BYTES and not head.startswith((b"PK\x03\x04", b"PAR1"))
    if is_long_text and not binary_format(head, suffix):
        notes: list[str] = []
        more = _as_utf8(chain([head], pieces), name, overrides.encoding, notes)
        kind, text = text_format(whole := next(more), suffix, name, overrides.skip)
        if kind == "delimited":
            yield from delimited_chunks(text, more, name, overrides, notes)
            return
        if kind == "json" and _has_a_record_a_line(text):
            yield from _json_chunks(chain([text], more), name, overrides.skip + 1, notes)
            return
        if not start:
            head, pieces, overrides = whole, more, replace(overrides, encoding=None)
    if start:
        yield read_cells(path, overrides)
    else:
        # A pipe cannot be read a second time.
        data = bytearray(head)
        for piece in pieces:
            data += piece
            limits.check_size(name, len(data), limits.most_bytes())
        yield parse(*unpacked(bytes(data), file, name), name, overrides, Runner())


def _ends(file: Path | None) -> tuple[bytes, bytes]:
    """The first and the last bytes of an ordinary file, or none of anything else."""
    if not (file and os.path.isfile(file) and os.access(file, os.R_OK)):
        return b"", b""
    with file.open("rb") as stream:
        start = stream.read(6)
        stream.seek(-min(len(start), 4), os.SEEK_END)
        return start, stream.read()


def _as_utf8(
    pieces: Iterator[bytes], name: str, encoding: str | None, notes: list[str]
) -> Iterator[bytes]:
    """Text in UTF-8 with Unix's line ends. The first piece that is not ASCII tells the encoding."""
    decoder, newlines = None, io.IncrementalNewlineDecoder(None, translate=True)
    for at, piece in enumerate(chain(pieces, [b""])):
        if decoder is None:
            marked = json.detect_encoding(piece) if at == 0 else "utf-8"
            encoding = encoding or (marked if marked != "utf-8" else _shown_by(piece, name, notes))
        with decoding(name, encoding):
            if decoder is None and encoding:
                decoder = codecs.getincrementaldecoder(encoding)()
            text = decoder.decode(piece, not piece) if decoder else piece.decode()
        if text := newlines.decode(text.removeprefix("\ufeff" * (at == 0)), not piece):
            yield text.encode(errors="replace")


def _shown_by(piece: bytes, name: str, notes: list[str]) -> str | None:
    if piece.isascii():
        return None
    try:
        codecs.getincrementaldecoder("utf-8")().decode(piece)
    except UnicodeDecodeError:
        return guess_encoding(piece, name, notes)
    return "utf-8"


def _has_a_record_a_line(text: bytes) -> bool:
    first, _, rest = text.lstrip().partition(b"\n")
    return first.startswith(b"{") and first.rstrip().endswith(b"}") and rest.startswith(b"{")


def _json_chunks(
    pieces: Iterator[bytes], name: str, line: int, notes: list[str]
) -> Iterator[Cells]:
    """A key that earlier records had stays a column, though all in a later piece may lack it."""
    seen, rest = list[str](), b""
    for piece in chain(pieces, [b""]):
        text = rest + piece
        # A piece keeps two records for the next, since one alone would be read as a whole table.
        cut = text.rfind(b"\n{", 0, max(text.rfind(b"\n{"), 0)) + 1 if piece else len(text)
        if piece and text.count(b"\n{", 0, cut) == 0:
            cut = 0
        text, rest = text[:cut], text[cut:]
        if text:
            cells = read_json(text.decode(), name, line, [*notes])
            columns = dict.fromkeys(seen, pa.nulls(len(cells))) | cells.columns
            seen, line = [*columns], line + text.count(b"\n")
            yield replace(cells, columns=columns)
