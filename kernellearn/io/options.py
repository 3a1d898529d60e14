"""What a user can say about a file, in place of a guess."""

from dataclasses import dataclass
from typing import Any

from kernellearn import arguments
from kernellearn.errors import InputError

_SEPARATOR_NAMES = {"\\t": "\t", "tab": "\t", "space": " "}


@dataclass(frozen=True)
class Overrides:
    """What the user knows about a file, checked. Whatever is None is guessed."""

    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip: int = 0
    sheet: str | None = None
    keep_empty: bool = False

    @classmethod
    def of(
        cls,
        *,
        separator: Any = None,
        decimal: Any = None,
        encoding: Any = None,
        header: Any = "auto",
        skip: Any = 0,
        sheet: Any = None,
        keep_empty: bool = False,
    ) -> "Overrides":
        """Check the arguments of `read_table`."""
        separator = _SEPARATOR_NAMES.get(str(separator), separator)
        is_usable = isinstance(separator, str) and len(separator) == 1 and separator not in '"\r\n'
        if separator is not None and not is_usable:
            raise InputError(
                f"separator must be one character, 'tab' or 'space', got {separator!r}."
            )
        if decimal is not None:
            arguments.one_of("decimal", decimal, (".", ","))
        skip = arguments.integer("skip", skip, least=0)
        if isinstance(header, int) and not isinstance(header, bool) and header >= 0:
            header, skip = True, skip + header
        if header not in ("auto", True, False, None):
            raise InputError(
                "header must be 'auto', True, False or the number of lines above the header, "
                f"got {header!r}."
            )
        encoding, sheet = (None if given is None else str(given) for given in (encoding, sheet))
        has_header = None if header == "auto" else bool(header)
        return cls(separator, decimal, encoding, has_header, skip, sheet, keep_empty)
