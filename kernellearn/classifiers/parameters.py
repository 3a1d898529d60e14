"""Reading and rebuilding immutable kernels and families by scikit-learn's nested names."""

from collections import defaultdict
from dataclasses import fields, is_dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from kernellearn.columns.hints import Hints, Missing, Types
from kernellearn.errors import InputError
from kernellearn.families.base import Family
from kernellearn.kernels.base import Kernel
from kernellearn.objectives.base import Objective
from kernellearn.samples import Sample

_HOLDERS = ("kernel", "objective")


class KernelHolder(BaseEstimator):  # type: ignore[misc]
    """An estimator whose `kernel` has parameters of its own, as a step of a pipeline has."""

    kernel: Kernel | Family | None
    types: Types = None
    missing: Missing = None
    dayfirst: bool | None = None

    def _hints(self) -> Hints:
        return Hints.of(self.types, self.missing, self.dayfirst)

    def _describe_columns(self, points: Sample, schema: Any = None, notes: Any = None) -> None:
        """Set the fitted attributes that say what X held."""
        schema = schema or getattr(points.reader, "schema", None)
        if schema is None:
            labels = map(points.column_label, range(points.width))
            kinds = (
                np.where(points.is_code, "category", "number").tolist()
                if points.has_columns
                else []
            )
            self.columns_ = dict(zip(labels, kinds, strict=False))
        else:
            self.columns_ = schema.kinds
        self.notes_ = list(getattr(points.reader, "notes", ()) if notes is None else notes)
        self.n_features_in_ = len(self.columns_) or 1
        if self.columns_ and all(isinstance(name, str) for name in self.columns_):
            self.feature_names_in_ = np.array([*self.columns_], object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The arguments; if `deep`, theirs too, under names such as `kernel__bandwidth`."""
        found: dict[str, Any] = super().get_params(deep=False)
        for holder in _HOLDERS if deep else ():
            found |= nested_parameters(found.get(holder), holder)
        return found

    def set_params(self, **params: Any) -> Self:
        """Set arguments. Kernels and objectives are immutable, so they are replaced as a whole."""
        for holder in _HOLDERS:
            names = [name for name in params if name.startswith(f"{holder}__")]
            if inner := {name.partition("__")[2]: params.pop(name) for name in names}:
                params[holder] = rebuilt(
                    params.get(holder, getattr(self, holder, None)), inner, holder
                )
        super().set_params(**params)
        return self


def nested_parameters(holder: object, prefix: str) -> dict[str, Any]:
    """Everything inside `holder` that can be set, under names such as `kernel__bandwidth`."""
    found = {}
    for name, value in (_inherited(holder) | _own(holder)).items():
        found[f"{prefix}__{name}"] = value
        found |= nested_parameters(value, f"{prefix}__{name}")
    return found


def rebuilt(holder: Any, changes: dict[str, Any], prefix: str) -> Any:
    """A copy of `holder` with `changes`, whose names continue `prefix`, checked as when made."""
    own, inherited = _own(holder), _inherited(holder)
    direct: dict[str, Any] = {}
    deeper: dict[str, dict[str, Any]] = defaultdict(dict)
    for path, value in changes.items():
        name, _, rest = path.partition("__")
        if name not in own and name in inherited:
            deeper["kernel"][path] = value
        elif name not in own:
            options = ", ".join(nested_parameters(holder, prefix))
            remedy = f"Choose from {options}." if options else f"Set {prefix} itself."
            raise InputError(f"{prefix}__{path} is not a parameter of {holder!r}. {remedy}")
        elif rest:
            deeper[name][rest] = value
        else:
            direct[name] = value
    for name, inner in deeper.items():
        direct[name] = rebuilt(direct.get(name, own[name]), inner, f"{prefix}__{name}")
    if isinstance(holder, tuple):
        return tuple((own | direct).values())
    return replace(holder, **direct)


def _own(holder: object) -> dict[str, Any]:
    """The arguments of a kernel or a family; for a list of those, its members by position."""
    if isinstance(holder, tuple):
        members = all(isinstance(item, Kernel | Family) for item in holder)
        return {str(at): item for at, item in enumerate(holder)} if members else {}
    # Fields say how to make a copy only if they are the constructor's arguments.
    if isinstance(holder, Kernel | Family | Objective) and is_dataclass(holder):
        rebuildable = holder.__dataclass_params__.init
        return {f.name: getattr(holder, f.name) for f in fields(holder) if f.init and rebuildable}
    return {}


def _inherited(holder: object) -> dict[str, Any]:
    """A kernel that wraps another, as `.on(...)` does, answers to that one's names too."""
    inner = _own(holder).get("kernel") if isinstance(holder, Kernel) else None
    return {} if inner is None else _inherited(inner) | _own(inner)
