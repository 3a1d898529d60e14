"""What became of the classes that earlier releases stored. Whoever changes one adds it here.

Both tables go by the path that a class had, as in "kernellearn.kernels.classic.Gaussian".

- A class that only moved or was renamed gets a line in `MOVED`.
- A class whose fields changed, or that is gone, gets a function in `CHANGED`. Its parameters are
  the old fields, by name, or a named tuple's items in order. It returns today's object, of any
  class. Inner objects are migrated first.
- A class that is gone, and that only its owner's migration reads, gets `Fields` as its function.

tests/release/ opens the releases' pickles, and compares what they give with what they gave.
"""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any


class Fields:
    """An old object's fields as attributes, or an old named tuple's `items`."""

    def __init__(self, /, *items: Any, **fields: Any) -> None:
        vars(self).update(fields, items=items)


MOVED: dict[str, str] = {
    "kernellearn.pairs.runner.Runner": "kernellearn.runtime.runner.Runner",
    "kernellearn.estimators.encoding.Encoded": "kernellearn.kernels.encoded.Encoded",
    "kernellearn.estimators.encoding._Numbers": "kernellearn.storage.old_estimators.Numbers",
    "kernellearn.estimators.encoding._Indicator": "kernellearn.storage.old_estimators.Indicator",
    "kernellearn.estimators.encoding._Codes": "kernellearn.storage.old_estimators.ManyLevels",
    "kernellearn.estimators.ridge.Expansion": "kernellearn.storage.old_estimators.Expansion",
    "kernellearn.estimators.calibration.Calibration": (
        "kernellearn.regression.calibration.Calibration"
    ),
    "kernellearn.frames.Component": "builtins.str",
}

# A function in another module here goes by its name, since that module imports scikit-learn.
CHANGED: dict[str, Callable[..., Any] | str] = {
    "kernellearn.estimators.cells.Table": Fields,
    "kernellearn.estimators.cells.Schema": "old_columns:encoding",
    "kernellearn.estimators.encoding.Encoding": "old_columns:scores",
    "kernellearn.estimators.training.Reader": "old_columns:reader",
    "kernellearn.estimators.mixture.Measures": Fields,
    "kernellearn.estimators.mixture.Mixture": "old_estimators:mixture",
    "kernellearn.estimators.classifier.KernelClassifier": "old_estimators:predictor",
    "kernellearn.estimators.regressor.KernelRegressor": "old_estimators:predictor",
    "kernellearn.estimators.matrix.KernelMatrix": "old_estimators:matrix",
}


def migration(path: str) -> Callable[..., Any]:
    """The function that `CHANGED` has for a class."""
    found = CHANGED[path]
    return resolve_name(f"kernellearn.storage.{found}") if isinstance(found, str) else found
