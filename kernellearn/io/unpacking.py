"""From a path, or standard input, to the bytes of one table."""

import io
import re
import sys
import zipfile
from contextlib import nullcontext
from pathlib import Path, PurePath
from typing import IO

from xopen import xopen

from kernellearn.errors import InputError
from kernellearn.io import limits
from kernellearn.messages import listed

_COMPRESSED = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd")
# Zstandard may start with a frame that is to be skipped, which xopen does not recognise.
_SKIPPABLE_FRAME = re.compile(rb"[\x50-\x5f]\x2a\x4d\x18")
# A workbook is a zip archive too, and is known by one of these members.
_WORKBOOK_PARTS = {"[Content_Types].xml", "content.xml"}


def read_bytes(path: Path | None, name: str) -> tuple[bytes, str]:
    """The unpacked content of a file or of standard input, and its suffix, as in ".csv"."""
    if path is None and (sys.stdin is None or sys.stdin.isatty()):
        raise InputError("'-' stands for standard input, but no table is piped to it.")
    try:
        with nullcontext(sys.stdin.buffer) if path is None else path.open("rb") as file:
            data = _read_at_most(file, name, limits.most_bytes())
    except InputError:
        raise
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{name} cannot be read: {cause}. Check the path.") from None
    if not data:
        raise InputError(f"{name} is empty; give a file with a table in it.")
    with limits.unreadable(name, "compressed file"):
        return _unpacked(data, path or PurePath(), name)


def is_hidden(path: PurePath) -> bool:
    """Whether a file is one that systems leave beside the data, such as .DS_Store or _SUCCESS."""
    return any(part.startswith((".", "_")) and "=" not in part for part in path.parts)


def _read_at_most(file: IO[bytes], name: str, limit: int) -> bytes:
    data = file.read(limit + 1)
    limits.check_size(name, len(data), limit)
    return data


def _unpacked(data: bytes, path: PurePath, name: str) -> tuple[bytes, str]:
    source, limit = io.BytesIO(data), limits.most_bytes(len(data))
    with xopen(
        source, "rb", threads=0, format="zst" if _SKIPPABLE_FRAME.match(data) else None
    ) as file:
        data = data if file is source else _read_at_most(file, name, limit)
    if data.startswith((b"ustar\0", b"ustar  \0"), 257):
        raise InputError(f"{name} is a tar archive. Unpack it, and give the table's file.")
    if not data.startswith(b"PK\x03\x04"):
        return data, PurePath(
            path.stem if path.suffix.lower() in _COMPRESSED else path
        ).suffix.lower()
    archive = zipfile.ZipFile(io.BytesIO(data))
    limits.check_size(name, sum(member.file_size for member in archive.infolist()), limit)
    if _WORKBOOK_PARTS & {*archive.namelist()}:
        return data, ".xlsx"
    members = [member for member in archive.namelist() if not member.endswith("/")]
    visible = [member for member in members if not is_hidden(PurePath(member))] or members
    if len(visible) != 1:
        raise InputError(
            f"{name} is an archive of {len(visible):,} files ({listed(visible, 4)}). Unpack it, "
            "and give the one that holds the table."
        )
    return _read_at_most(archive.open(visible[0]), name, limit), PurePath(visible[0]).suffix.lower()
