"""What a caller asks of a comparison, checked."""

from dataclasses import dataclass
from typing import Any

from kernellearn import arguments
from kernellearn.columns.hints import Hints
from kernellearn.columns.schema import Names
from kernellearn.errors import InputError
from kernellearn.inference.driver import Budget
from kernellearn.resampling.blocks import Blocks


@dataclass(frozen=True)
class ComparisonSettings:
    """The options of `compare`, which describes them."""

    ignore: Names | None = ()
    only: Names | None = None
    types: Any = None
    missing: Any = ()
    dayfirst: bool | None = None
    groups: str | int | None = None
    strata: str | int | None = None
    blocks: Blocks = None
    covariates: Names | None = ()
    alpha: float = 0.05
    min_auc: float | None = None
    min_share: float | None = None
    strict: bool | None = None
    n_resamples: int = 999
    rng: arguments.Seed = 0
    n_jobs: int | None = None
    max_pairs: Budget = "auto"
    executor: Any = None
    progress: bool | None = None

    @property
    def hints(self) -> Hints:
        """What the caller says of the columns."""
        return Hints.of(self.types, self.missing, self.dayfirst)

    def __post_init__(self) -> None:
        self.__dict__.update(
            alpha=arguments.probability("alpha", self.alpha),
            min_auc=_from_0_to_1("min_auc", self.min_auc, "where 0.5 is chance"),
            min_share=_from_0_to_1("min_share", self.min_share, "where 0.02 is 2% of the rows"),
            strict=None if self.strict is None else arguments.flag("strict", self.strict),
        )
        if isinstance(self.max_pairs, str):
            arguments.one_of("max_pairs, if not a number or None,", self.max_pairs, ["auto"])
        for argument, name in (("groups", self.groups), ("strata", self.strata)):
            if not isinstance(name, str | int | None):
                raise InputError(
                    f"{argument} must be a column's name, got one {type(name).__name__}. Add the "
                    "labels to both tables as a column."
                )


def _from_0_to_1(name: str, value: Any, hint: str) -> float | None:
    if value is None:
        return None
    if not 0 <= (number := arguments.real(name, value)) <= 1:
        raise InputError(f"{name} must lie between 0 and 1, {hint}, got {value!r}.")
    return number
