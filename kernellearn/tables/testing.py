"""The default two-sample test, on two prepared tables."""

import numpy as np

from kernellearn import arguments
from kernellearn.inference.result import TwoSampleResult
from kernellearn.inference.two_sample import quiet_two_sample_test
from kernellearn.messages import counted, option
from kernellearn.tables.preparation import Prepared
from kernellearn.tables.settings import Settings

AUTOMATIC_PAIRS = 2_000_000_000


def streams(rng: arguments.Seed) -> list[np.random.Generator]:
    """One generator for the test and one for the held-out rows, so that neither moves the other."""
    return list(map(np.random.default_rng, arguments.generator(rng).integers(2**63, size=2)))


def run_default_test(
    pair: Prepared, settings: Settings, rng: np.random.Generator
) -> TwoSampleResult:
    """Test the pair's matrix, and add the test's caveats to the pair's notes."""
    x, y = np.split(pair.encoded.matrix, [len(pair.tables[0])])
    test = quiet_two_sample_test(
        x,
        y,
        groups=pair.labels.get("groups"),
        strata=pair.labels.get("strata"),
        blocks=settings.blocks,
        sources=_sources(pair),
        alpha=settings.alpha,
        n_resamples=settings.n_resamples,
        rng=rng,
        n_jobs=settings.n_jobs,
        max_pairs=AUTOMATIC_PAIRS if isinstance(settings.max_pairs, str) else settings.max_pairs,
        executor=settings.executor,
        progress=settings.progress,
    )
    spread_out = pair.encoded.matrix.shape[1] > len(pair.columns)
    remark = " Each category's indicator, and each entry of a list, counts as a column here."
    pair.notes.extend(note + remark * (spread_out and "of columns" in note) for note in test.notes)
    if test.fraction_of_pairs < 1:
        pair.notes.append(
            f"To bound the time, the test had a budget of {100 * test.fraction_of_pairs:.3g}% of "
            "the pairs of rows. The p-value stays exact, but a small difference is easier to "
            f"miss; {option('max_pairs')} sets the budget."
        )
    if 1 / (settings.n_resamples + 1) > settings.alpha:
        pair.notes.append(
            f"With {counted(int(settings.n_resamples), 'resample')} the p-value cannot reach "
            f"{settings.alpha:g}, so no difference can be detected. Use more resamples."
        )
    return test


def _sources(pair: Prepared) -> list[int]:
    """A number for each of the matrix's columns. Those that encode one value share theirs."""
    sources = np.arange(pair.encoded.matrix.shape[1])
    for name, positions in pair.encoded.positions.items():
        if pair.columns[name].kind not in ("vectors", "free text"):
            sources[positions] = positions[0]
    return list(sources)
