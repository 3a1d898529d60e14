"""Phrases that notes and errors share, with users' text made safe to show on one line."""

from collections.abc import Iterable


def printable(text: object, limit: int | None = None) -> str:
    """`text` with its control characters spelled out, cut to `limit` characters."""
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))
    return shown if limit is None or len(shown) <= limit else shown[: limit - 1] + "…"


def quoted(text: object) -> str:
    """A user's name or value in quotes, short and free of control characters."""
    return f"'{printable(text, 80)}'"


def listed(items: Iterable[object], most: int | None = 8) -> str:
    """The first `most` items in quotes, and how many more there are."""
    names = [quoted(item) for item in items]
    shown = names[:most]
    return ", ".join(shown) + (f" and {len(names) - len(shown):,} more" if shown != names else "")


def counted(count: int, noun: str) -> str:
    """As in "1 row" and "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def option(name: str) -> str:
    """An option, as the command and as Python spell it."""
    return f"--{name.replace('_', '-')} (in Python, {name}=)"
