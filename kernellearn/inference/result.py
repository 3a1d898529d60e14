"""What `two_sample_test` returns."""

from dataclasses import dataclass, field
from functools import partial

from kernellearn import plots
from kernellearn.discrepancy.embedding import Embedding
from kernellearn.discrepancy.pictures import witness_panel
from kernellearn.families.base import Curve
from kernellearn.inference.printing import paragraph
from kernellearn.inference.subsets import Subset
from kernellearn.kernels.base import Kernel
from kernellearn.samples import Floats

_SUBSETS_PRINTED = 3


@dataclass(frozen=True, eq=False)
class TwoSampleResult:
    """The outcome of a two-sample test.

    Attributes:
        statistic: For `method="sup"`, the largest MMD² over the family. For "fused", the log of
            the components' mean reciprocal tail probability. For "learned", the unbiased MMD² of
            the rows that were tested.
        pvalue: The share of splits, the observed one included, whose statistic is as large.
        kernel: The selected kernel, or that of the strongest component. It takes the raw data.
        null_distribution: The statistic on each resample; on every split if they were enumerated.
        witness: The mean embedding of x minus that of y under `kernel`. Call it on points: it is
            positive where x is denser.
        fraction_of_pairs: The share of all pairs of rows that was visited; below 1 under a budget.
        column_pvalues: From the default test: each column's p-value, adjusted over the columns,
            and never below `pvalue`.
        column_evidence: From the default test: each column's surprisal, which ranks columns with
            equal p-values.
        curve: The MMD² by bandwidth with its null band, from `Bandwidths` under "sup", or from the
            default test, whose Gaussians see standardised columns.
        notes: What was approximated or left out, in sentences.
        block_length: The length of the `blocks`, as given or as chosen; None if there are none.
        subsets: From the default test: the smallest sets of columns that differ, strongest first.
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
    notes: tuple[str, ...] = field(default=(), repr=False)
    block_length: int | None = field(default=None, repr=False)
    subsets: tuple[Subset, ...] = field(default=(), repr=False)

    def __str__(self) -> str:
        verdict = "differ" if self.pvalue <= 0.05 else "are not shown to differ"
        return paragraph(
            f"The samples {verdict} (p = {self.pvalue:.3g}).",
            *(subset.description for subset in self.subsets[:_SUBSETS_PRINTED]),
            kernels={"Kernel": self.kernel},
            notes=self.notes,
        )

    def plot(self) -> "plots.Figure":
        """Draw the null distribution, the witness and any `curve`. Needs the `plot` extra."""
        return plots.draw([*self._panels(self.pvalue), witness_panel(self.witness)])

    def _panels(self, pvalue: float) -> list[plots.Panel]:
        null = partial(plots.null_distribution, self.null_distribution, self.statistic, pvalue)
        return [null] if self.curve is None else [partial(plots.bandwidth_curve, *self.curve), null]
