"""Where a program that follows the release's manual has to change.

Each entry quotes a few words of CHANGELOG.md, and counts only if they are there.
"""

from typing import NamedTuple


class Edit(NamedTuple):
    """In the code of manual.txt, `old` becomes `new`."""

    old: str
    new: str
    changelog: str


EDITS: list[Edit] = [
    Edit(
        'assert plain.pvalue < 0.05 and "autocorrelation"',
        'assert plain.pvalue > 0.05 and "autocorrelation"',
        "allow for time order, copied or nearly copied rows and repeating IDs",
    ),
    Edit(
        "assert kl.two_sample_test(first, second, rng=0).pvalue < 0.05",
        "assert kl.two_sample_test(first, second, blocks=1, rng=0).pvalue < 0.05",
        "`blocks=1` gives the old result",
    ),
    Edit("wave[20:], rng=0).pvalue", "wave[20:], blocks=1, rng=0).pvalue", "A column that wanders"),
]

# A parameter whose default has changed, as "function.parameter", or a field or flag that is gone.
EXCUSED: dict[str, str] = {
    "compare.strict": "give `strict=False` or `--no-strict`",
    "two_sample_test.max_pairs": "`max_pairs=None` visits every pair",
    "k_sample_test.max_pairs": "`max_pairs=None` visits every pair",
}
