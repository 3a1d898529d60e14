"""The file of `save` and `load`: a zip archive of JSON and arrays, whose checksums show damage."""

import hashlib
import json
import os
import re
import zipfile
from pathlib import Path
from typing import IO, Any

from kernellearn.errors import InputError, KernelLearnError
from kernellearn.messages import printable
from kernellearn.runtime.memory import require_memory
from kernellearn.runtime.output import replacing
from kernellearn.storage.pickles import unpickle
from kernellearn.storage.records import from_records, to_records
from kernellearn.version import __version__

FORMAT = 1
"""The version of the archive's layout. A class that changes needs only its migration."""

_HEADER, _RECORDS = "kernellearn.json", "records.json"
_ZIP_START, _PICKLE_START = b"PK", b"\x80"


def save(thing: Any, path: str | os.PathLike[str]) -> None:
    """Store a kernel, family, fitted estimator or monitor, as data that later releases open.

    An earlier file at `path` is replaced whole, or not at all.

    Args:
        thing: What to store. It may hold only the library's own classes, and no function.
        path: The file, by custom with the suffix ".kl".

    Raises:
        InputError: Naming the part that cannot be stored, or why the file cannot be written.
    """
    _require_path(path, "save(thing, path)")
    entries: dict[str, bytes] = {}

    def keep(data: bytes) -> str:
        # Named by their content, equal arrays are stored once.
        name = f"data/{hashlib.sha256(data).hexdigest()[:32]}"
        entries[name] = data
        return name

    records = to_records(thing, keep)
    try:
        # A file that would not open must never replace one that does.
        from_records(records, entries.__getitem__)
    except (TypeError, ValueError, LookupError) as error:
        raise InputError(
            f"This {type(thing).__name__} cannot be saved, since it would not open again: {error}. "
            "Undo what was changed in it by hand, or make it anew."
        ) from error
    lines = ",\n".join(json.dumps(record, allow_nan=False) for record in records)
    header = json.dumps({"format": FORMAT, "release": __version__})
    texts = {_HEADER: header.encode(), _RECORDS: f"[\n{lines}\n]\n".encode()}
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, data in (texts | entries).items():
            # A ZipInfo of our own has no date, so saving one object twice gives the same bytes.
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=1)


def load(path: str | os.PathLike[str], allow_pickle: bool = False) -> Any:
    """The kernel, family or fitted estimator that `save` stored, in this release or an earlier one.

    Nothing in the file is run, and only the library's own classes are constructed.

    Args:
        path: The file.
        allow_pickle: Also open a pickle, even one whose classes have changed since. A pickle can
            run any code, so allow this only for a file that you trust.

    Raises:
        InputError: If the file is damaged, is from a newer release, or is not one of ours.
    """
    name = _require_path(path, "load(path)")
    try:
        file = Path(path).expanduser().open("rb")
    except OSError as error:
        raise InputError(f"{name} cannot be opened: {error.strerror}. Check the path.") from None
    with file:
        start = file.peek(len(_ZIP_START))
        if start.startswith(_ZIP_START):
            return _load_archive(file, name)
        if allow_pickle:
            return unpickle(file, name)
    if start.startswith(_PICKLE_START):
        raise InputError(
            f"{name} is a pickle, which can run any code. If you trust it, open it by "
            "kl.load(path, allow_pickle=True), and store it anew by kl.save."
        )
    raise _foreign(name, "is not a file that kl.save wrote" if start else "is empty")


def _require_path(path: object, call: str) -> str:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"{call} needs a file's path, got a {type(path).__name__}.")
    return printable(os.fspath(path))


def _foreign(name: str, cause: str) -> InputError:
    return InputError(f"{name} {cause}. Name the file of a saved kernel, family or model.")


def _load_archive(file: IO[bytes], name: str) -> Any:
    try:
        with zipfile.ZipFile(file) as archive:
            if _HEADER not in archive.namelist():
                raise _foreign(name, "is a zip archive, but not one that kl.save wrote")
            size = sum(entry.file_size for entry in archive.infolist())
            require_memory(size, f"Opening {name}", "Free some, or use a larger machine.")
            _require_known_version(json.loads(archive.read(_HEADER)), name)
            return from_records(json.loads(archive.read(_RECORDS)), archive.read)
    except (KernelLearnError, MemoryError):
        raise
    except Exception as error:
        # Damage can surface in zipfile, zlib, json or NumPy, each with errors of its own.
        raise InputError(
            f"{name} is damaged or cut short: {printable(error, 200)}. Restore it from a "
            "copy, or save it again."
        ) from error


def _require_known_version(header: dict[str, Any], name: str) -> None:
    """Refuse a later release's file, whose fields may mean what this one cannot know."""

    def major_and_minor(release: str) -> list[int]:
        return [int(number) for number in re.findall(r"\d+", release)[:2]]

    written, ours = header["release"], __version__
    if header["format"] > FORMAT or major_and_minor(written) > major_and_minor(ours):
        raise InputError(
            f"{name} was saved by a newer kernellearn ({printable(written)}, format "
            f"{header['format']}) than this one ({ours}, format {FORMAT}). Upgrade kernellearn."
        )
