"""Writing a file so that it is replaced whole, or not at all."""

import hashlib
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from kernellearn.errors import InputError
from kernellearn.messages import printable


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A new file to write to, which takes the place of `path` once the block ends without error."""
    given = Path(path).expanduser()
    # A symbolic link stays, and the file that it points to is replaced.
    target = Path(os.path.realpath(given))
    draft = target.with_name(f"{_prefix(target)}{uuid.uuid4().hex}.part")
    try:
        if given.exists() and not given.is_file():
            # A pipe or a device has no content to lose, and must not be replaced.
            with given.open("wb") as file:
                yield file
            return
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(
            f"{printable(os.fspath(path))} cannot be written: {error.strerror or error}. Name a "
            "file in a folder that you may write to, on a disk that has room."
        ) from None
    finally:
        if os.path.exists(draft):
            draft.unlink()


def discard_drafts(path: str | os.PathLike[str]) -> None:
    """Remove what killed writers of `path` left behind. No other may be at work on it."""
    target = Path(os.path.realpath(Path(path).expanduser()))
    for draft in target.parent.glob(f"{_prefix(target)}*.part"):
        with suppress(OSError):
            draft.unlink()


def _prefix(target: Path) -> str:
    # The name itself might be too long to add to.
    return f".{hashlib.sha256(os.fsencode(target.name)).hexdigest()[:16]}-"
