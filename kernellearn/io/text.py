"""From a file's bytes to its text."""

import json
import re

from bs4 import UnicodeDammit

from kernellearn.errors import InputError
from kernellearn.messages import option

# Latin-1 fits any bytes, so the library never goes on to guess from the letters' frequencies,
# which misreads short files.
_NOT_UNICODE = ["cp1252", "latin-1"]
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")


def decode(data: bytes, name: str, encoding: str | None, notes: list[str]) -> str:
    """The text in the given encoding, else in UTF-8, 16 or 32, else in cp1252."""
    if encoding is None:
        decoded = UnicodeDammit(
            data or b"\n", user_encodings=[json.detect_encoding(data), *_NOT_UNICODE]
        )
        text = decoded.unicode_markup or ""
        if decoded.original_encoding in _NOT_UNICODE:
            notes.append(
                f"{name} is not UTF-8, and was read as {decoded.original_encoding}; --encoding "
                "overrides that."
            )
    else:
        try:
            text = data.decode(encoding)
        except (LookupError, ValueError) as error:
            raise InputError(
                f"encoding must name the text encoding of {name}, such as 'utf-8' or 'cp1251', "
                f"got {encoding!r} ({error})."
            ) from None
    if len(_CONTROL.findall(start := text[:4096])) > len(start) / 50:
        raise InputError(
            f"{name} is binary, and in no format that is read. Save it as CSV or Parquet. If it "
            f"is text, name its encoding, such as utf-16-le, with {option('encoding')}."
        )
    return text.removeprefix("\ufeff")
