"""What `compare` returns."""

import copy
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

from kernellearn.tables.pictures import Pictures
from kernellearn.tables.summary import as_text, headline

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Record(dict[str, Any]):
    """A plain dict whose keys can also be read as attributes."""

    def __getattr__(self, key: str) -> Any:
        try:
            return self[key]
        except KeyError:
            raise AttributeError(f"This record has {list(self)}, but no {key!r}.") from None


@dataclass(frozen=True, repr=False)
class Comparison:
    """Whether two tables differ, by how much, and where. `print` it for a report.

    Attributes:
        different: Whether `pvalue` is at most `alpha`, and `auc` at least `min_auc` if given.
        pvalue: The default test's p-value, over all compared columns together.
        auc: How often the witness ranks a held-out row of x above one of y. 0.5 is chance.
        auc_interval: A 95% confidence interval for `auc`.
        columns: A record for each compared column, strongest first: its `name`, its `pvalue`
            adjusted for the number of columns, and a `description` of the change from x to y.
        joint_only: Whether the tables differ although no column does by itself.
        typical_rows: If the test rejects, the held-out rows most typical of either table: records
            of `table` ("x" or "y"), `row` (from 0), `line` (in a text file), `witness`, and the
            `cells` of the strongest columns.
        notes: Every guess and omission.
        names: What the two tables are called.
        sizes: Their numbers of rows.
        alpha: The level that was asked for.
        min_auc: The least AUC that counts as a difference, or None.
        n_resamples: The number of resamples behind the p-value.
        fraction_of_pairs: The share of pairs of rows that the test looked at.
    """

    different: bool
    pvalue: float
    auc: float
    auc_interval: tuple[float, float]
    columns: list[Record]
    joint_only: bool
    typical_rows: list[Record]
    notes: list[str]
    names: tuple[str, str]
    sizes: tuple[int, int]
    alpha: float
    min_auc: float | None
    n_resamples: int
    fraction_of_pairs: float
    _pictures: Pictures = field(compare=False)

    def __repr__(self) -> str:
        return f"<Comparison: {headline(self).lower()}, p = {self.pvalue:.3g}, AUC {self.auc:.3f}>"

    def __str__(self) -> str:
        return as_text(self)

    def to_dict(self) -> dict[str, Any]:
        """The attributes as plain values, equal to what JSON makes of them."""
        public = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "_pictures"}
        for key, value in public.items():
            if isinstance(value, list | tuple):
                public[key] = [dict(item) if isinstance(item, Record) else item for item in value]
        return copy.deepcopy(public)

    def plot(self, *, window: bool = True) -> "Figure":
        """The strongest columns side by side, MMD by bandwidth, the null and the witness.

        Args:
            window: Whether pyplot manages the figure, so that `show()` and notebooks display it.
        """
        return self._pictures.draw(self.pvalue, window)
