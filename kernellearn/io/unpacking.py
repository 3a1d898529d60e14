"""From a path, or standard input, to the bytes of one table."""

import io
import re
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path, PurePath
from typing import IO, Any

from xopen import xopen

from kernellearn.errors import EmptyTableError, InputError
from kernellearn.io import limits
from kernellearn.messages import listed

_COMPRESSED = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd")
# Zstandard may start with a frame that is to be skipped, which xopen does not recognise.
_SKIPPABLE_FRAME = re.compile(rb"[\x50-\x5f]\x2a\x4d\x18")
_ZIP_START = b"PK\x03\x04"
# A workbook is a zip archive too, and is known by one of these members.
_WORKBOOK_PARTS = {"[Content_Types].xml", "content.xml"}


def read_bytes(path: Path | None, name: str) -> tuple[bytes, str]:
    """The unpacked content of a file or of standard input, and its suffix, as in ".csv"."""
    with _opened(path, name) as file:
        return unpacked(_read_at_most(file, name, limits.most_bytes()), path, name)


def read_pieces(path: Path | None, name: str, size: int) -> Iterator[bytes]:
    """The unpacked content, `size` bytes at a time."""
    with _opened(path, name) as file, limits.unreadable(name, "compressed file"):
        if file.peek(4).startswith(_ZIP_START) and file.seekable():
            member = _only_member(archive := zipfile.ZipFile(file), name)
            file.seek(0)
            source: IO[bytes] = archive.open(member) if member else file
        else:
            source = _decompressed(file, file.peek(4))
        yield from iter(lambda: source.read(size), b"")


def suffix_of(path: PurePath | None) -> str:
    """That of the table in a file, as ".csv" is of "orders.csv.gz"."""
    path = path or PurePath()
    return PurePath(path.stem if path.suffix.lower() in _COMPRESSED else path).suffix.lower()


@contextmanager
def _opened(path: Path | None, name: str) -> Iterator[Any]:
    if path is None and (sys.stdin is None or sys.stdin.isatty()):
        raise InputError("'-' stands for standard input, but no table is piped to it.")
    try:
        with nullcontext(sys.stdin.buffer) if path is None else path.open("rb") as file:
            yield file if hasattr(file, "peek") else io.BufferedReader(file)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{name} cannot be read: {cause}. Check the path.") from None


def unpacked(data: bytes, path: PurePath | None, name: str) -> tuple[bytes, str]:
    """What `read_bytes` gives, from the bytes of the file."""
    if not data:
        raise EmptyTableError(f"{name} is empty; give a file with a table in it.")
    with limits.unreadable(name, "compressed file"):
        return _unpacked(data, path, name)


def is_hidden(path: PurePath) -> bool:
    """Whether a file is one that systems leave beside the data, such as .DS_Store or _SUCCESS."""
    return any(part.startswith((".", "_")) and "=" not in part for part in path.parts)


def _read_at_most(file: IO[bytes], name: str, limit: int) -> bytes:
    data = file.read(limit + 1)
    limits.check_size(name, len(data), limit)
    return data


def _decompressed(source: IO[bytes], start: bytes) -> IO[bytes]:
    return xopen(source, "rb", threads=0, format="zst" if _SKIPPABLE_FRAME.match(start) else None)


def _unpacked(data: bytes, path: PurePath | None, name: str) -> tuple[bytes, str]:
    source, limit = io.BytesIO(data), limits.most_bytes(len(data))
    with _decompressed(source, data) as file:
        data = data if file is source else _read_at_most(file, name, limit)
    if data.startswith((b"ustar\0", b"ustar  \0"), 257):
        raise InputError(f"{name} is a tar archive. Unpack it, and give the table's file.")
    if not data.startswith(_ZIP_START):
        return data, suffix_of(path)
    archive = zipfile.ZipFile(io.BytesIO(data))
    limits.check_size(name, sum(member.file_size for member in archive.infolist()), limit)
    if (member := _only_member(archive, name)) is None:
        return data, ".xlsx"
    return _read_at_most(archive.open(member), name, limit), PurePath(member).suffix.lower()


def _only_member(archive: zipfile.ZipFile, name: str) -> str | None:
    """The file in an archive that holds the table, or None if the archive is a workbook."""
    if _WORKBOOK_PARTS & {*archive.namelist()}:
        return None
    members = [member for member in archive.namelist() if not member.endswith("/")]
    visible = [member for member in members if not is_hidden(PurePath(member))] or members
    if len(visible) != 1:
        raise InputError(
            f"{name} is an archive of {len(visible):,} files ({listed(visible, 4)}). Unpack it, "
            "and give the one that holds the table."
        )
    return visible[0]
