"""What a caller says of a table's columns, in place of a guess."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

from kernellearn import arguments
from kernellearn.errors import InputError

Types: TypeAlias = Mapping[Any, str] | None
Missing: TypeAlias = Mapping[Any, Any] | Iterable[str | float] | None


class Hints(NamedTuple):
    """The arguments `types`, `missing` and `dayfirst`, checked.

    Attributes:
        codes: The codes for a missing value in every column.
        own_codes: Columns, each with codes of its own. Having none switches the usual ones off.
    """

    kinds: Mapping[Any, str] = {}
    codes: tuple[str, ...] = ()
    own_codes: tuple[tuple[Any, tuple[str, ...]], ...] = ()
    dayfirst: bool | None = None

    @classmethod
    def of(
        cls, types: Types = None, missing: Missing = None, dayfirst: bool | None = None
    ) -> "Hints":
        """Check the arguments. In a list of codes, "COLUMN=CODE" holds only in that column."""
        if not isinstance(types, Mapping | None):
            raise InputError(
                f"types must map columns to kinds, as in {{'postcode': 'category'}}, got {types!r}."
            )
        codes = () if isinstance(missing, Mapping) else _codes(missing)
        split = [code.rpartition("=") for code in codes]
        own = [(name, _codes(code or None)) for name, _, code in split if name]
        if isinstance(missing, Mapping):
            own = [(name, _codes(given)) for name, given in missing.items()]
        dayfirst = None if dayfirst is None else arguments.flag("dayfirst", dayfirst)
        return cls(types or {}, codes, tuple(own), dayfirst)

    def about(self, is_wanted: Callable[[Any], bool]) -> "Hints":
        """These hints, without those on other columns."""
        kinds = {name: kind for name, kind in self.kinds.items() if is_wanted(name)}
        own_codes = tuple(entry for entry in self.own_codes if is_wanted(entry[0]))
        return self._replace(kinds=kinds, own_codes=own_codes)

    @property
    def concern_numbers(self) -> bool:
        """Whether they could change the meaning of plain numbers."""
        return bool(self.kinds or self.codes or self.own_codes)


def _codes(given: Any) -> tuple[str, ...]:
    """One code for a missing value, or several, or none, as a tuple of strings."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        given = () if given is None or given is False else [given]
    return tuple(str(code).strip() for code in given)
