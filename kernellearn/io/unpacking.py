"""From a path, or standard input, to the bytes of one table."""

import io
import sys
import tarfile
import zipfile
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path, PurePath
from typing import IO, NamedTuple

from xopen import xopen

from kernellearn.errors import InputError
from kernellearn.io import limits
from kernellearn.io.failures import unreadable
from kernellearn.messages import listed

_CHUNK_BYTES = 1 << 22
_COMPRESSED = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd")
# A workbook is a zip archive too, and is known by one of these members.
_WORKBOOK_PARTS = {"[Content_Types].xml", "content.xml"}


class Content(NamedTuple):
    """A table's bytes, and the suffix of its name in small letters, as in ".csv"."""

    data: bytes
    suffix: str


def read_bytes(path: Path | None, name: str) -> Content:
    """The content of a file, or without a path of standard input, unpacked."""
    if path is None and (sys.stdin is None or sys.stdin.isatty()):
        raise InputError("'-' stands for standard input, but no table is piped to it.")
    try:
        with nullcontext(sys.stdin.buffer) if path is None else path.open("rb") as file:
            data = _read_at_most(file, limit := limits.most_bytes())
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{name} cannot be read: {cause}. Check the path.") from None
    if data is None:
        raise limits.too_large(name, limit)
    if not data:
        raise InputError(f"{name} is empty; give a file with a table in it.")
    with unreadable(name, "compressed file"):
        content = _unpack(data, path or PurePath(), name, limit := limits.most_unpacked(len(data)))
    if content is None:
        raise limits.unpacks_too_far(name, limit)
    return content


def is_hidden(path: PurePath) -> bool:
    """Whether a file is one that systems leave beside the data, such as .DS_Store or _SUCCESS."""
    return any(part.startswith((".", "_")) and "=" not in part for part in path.parts)


def _read_at_most(file: IO[bytes], limit: int) -> bytes | None:
    """All of `file`, or None as soon as it proves longer than `limit`."""
    read = io.BytesIO()
    while chunk := file.read(_CHUNK_BYTES):
        if read.tell() + len(chunk) > limit:
            return None
        read.write(chunk)
    return read.getvalue()


def _unpack(packed: bytes, path: PurePath, name: str, limit: int) -> Content | None:
    """The table inside any compression and any archive, or None if it is over `limit`."""
    source = io.BytesIO(packed)
    with xopen(source, "rb", threads=0) as file:
        data = packed if file is source else _read_at_most(file, limit)
    if data is None:
        return None
    if path.suffix.lower() in _COMPRESSED:
        path = PurePath(path.stem)
    if data.startswith(b"PK\x03\x04"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        if sum(member.file_size for member in archive.infolist()) > limit:
            return None
        if _WORKBOOK_PARTS & {*archive.namelist()}:
            return Content(data, ".xlsx")
        member = _only_member((m.filename for m in archive.infolist() if not m.is_dir()), name)
        data, path = _read_at_most(archive.open(member), limit), PurePath(member)
    elif path.suffix.lower() in (".tar", ".tgz"):
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as tape:
            member = _only_member((entry.name for entry in tape if entry.isfile()), name)
            data = _read_at_most(tape.extractfile(member) or io.BytesIO(), limit)
            path = PurePath(member)
    return None if data is None else Content(data, path.suffix.lower())


def _only_member(members: Iterable[str], name: str) -> str:
    members = list(members)
    visible = [member for member in members if not is_hidden(PurePath(member))] or members
    if len(visible) != 1:
        raise InputError(
            f"{name} is an archive of {len(visible):,} files ({listed(visible, 4)}). Unpack it, "
            "and give the one that holds the table."
        )
    return visible[0]
