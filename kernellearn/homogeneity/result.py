"""What `two_sample_test` returns."""

from dataclasses import dataclass, field
from typing import NamedTuple

from kernellearn.discrepancy.embedding import Embedding
from kernellearn.kernels.base import Kernel
from kernellearn.samples import Floats


class Curve(NamedTuple):
    """The unbiased Gaussian MMD² on standardised columns, by bandwidth.

    Attributes:
        low, high: The null's central 95% at each bandwidth.
    """

    bandwidths: Floats
    observed: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True, eq=False)
class TwoSampleResult:
    """The outcome of a two-sample test.

    Attributes:
        statistic: For `method="sup"`, the largest MMD² over the family. For "fused", the log of
            the members' mean reciprocal tail probability.
        pvalue: The share of splits, the observed one included, whose statistic is as large.
        kernel: The selected kernel, or the strongest member. It applies to the raw data.
        null_distribution: The statistic on each resample; on every split if they were enumerated.
        witness: The mean embedding of x minus that of y under `kernel`. Call it on points: it is
            positive where x is denser.
        fraction_of_pairs: The share of all pairs of rows that was visited; below 1 under a budget.
        column_pvalues: From the default test: each column's p-value, adjusted over the columns.
        column_evidence: From the default test: each column's statistic, which ranks columns with
            equal p-values.
        curve: From the default test: the MMD² by bandwidth, with its null band.
    """

    statistic: float
    pvalue: float
    kernel: Kernel
    null_distribution: Floats = field(repr=False)
    witness: Embedding = field(repr=False)
    fraction_of_pairs: float
    column_pvalues: Floats | None = field(default=None, repr=False)
    column_evidence: Floats | None = field(default=None, repr=False)
    curve: Curve | None = field(default=None, repr=False)
