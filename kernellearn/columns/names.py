"""Columns' names: when two are the same, and what one says of its column."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection

from kernellearn.io.cells import caseless, skeleton, tidy

_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__|Unnamed: 0(\.\d+| \(\d+\))?")
# "Order No." and "customerid" name IDs, but "Reynolds number" and "lipid" do not.
_RECORDS = (
    "account|booking|case|client|customer|cust|device|employee|event|invoice|item|member|object"
    "|order|participant|passenger|patient|person|product|record|respondent|row|sample|serial"
    "|session|student|subject|ticket|transaction|user"
)
_ID_NAME = re.compile(
    rf"(.* )?(ids?|uuid|guid|identifier|({_RECORDS}) ?(id|number|no|nr|num|key))"
    r"|(id|uuid|guid) (?!(mm|cm|in|inch)$).*"
)


# Ways to tell that two names are the same, from the strictest to the loosest.
_SPELLINGS: tuple[Callable[[str], str], ...] = (str, caseless, skeleton)


def partners(first: Collection[str], second: Collection[str]) -> dict[str, str]:
    """Pairs of names, found by ever looser spellings wherever those leave no choice."""
    found: dict[str, str] = {}
    for spelling in _SPELLINGS:
        candidates: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for side, (names, taken) in enumerate([(first, found), (second, {*found.values()})]):
            for name in names:
                if name not in taken:
                    candidates[spelling(name)][side].append(name)
        found |= {a[0]: b[0] for a, b in candidates.values() if len(a) == len(b) == 1}
        if len(found) == len(first):
            break
    return found


def find_name(wanted: object, names: Collection[str]) -> str | None:
    """The one name that `wanted` stands for, if there is one."""
    name = tidy(str(wanted))
    return name if name in names else partners([name], names).get(name)


def words(name: str) -> list[str]:
    """The words of a name such as customerId or "Order No.", in lower case."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def is_index(name: str) -> bool:
    """Whether this is what pandas calls a frame's index, once it has been saved as a column."""
    return bool(_INDEX.fullmatch(name))


def has_id_name(name: str) -> bool:
    """Whether a name is unmistakably that of an ID, such as customer_id."""
    return bool(_ID_NAME.fullmatch(" ".join(words(name))))
