"""Users' text, made safe to show on one line of a picture, a page or a terminal."""


def printable(text: object, limit: int | None = None) -> str:
    """`text` with its control characters spelled out, cut to `limit` characters."""
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))
    return shown if limit is None or len(shown) <= limit else shown[: limit - 1] + "…"
