"""Writes this release's saved objects, which all later ones must open. Run it last, to release:

    python -m tests.storage.examples

The stored values come from the data here and in tests/release/cases.py, so a case is never edited.
"""

import dataclasses
import io
import json
import tempfile
import zipfile
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pandas as pd
from sklearn.base import clone

import kernellearn as kl
from kernellearn.storage.listed import LISTED
from tests.release import cases
from tests.release.record import plain

FOLDER = Path(__file__).parent.parent / "release"
# These hold a function or a class from outside the library.
WITH_CODE = ("a user's", "ExpDistance", "Weighted", "Custom", "constrained")

_random = np.random.RandomState(1)
_sizes, _kinds = _random.lognormal(6, 1, 44), _random.choice(["late", "early", "broken"], 44)
UNTIDY = pd.DataFrame(
    {
        "order_id": range(100, 144),
        "price": [f"${size:,.2f}" for size in _sizes],
        "paid": [f"{1 + row % 28}/03/2024" for row in range(44)],
        "postcode": _random.choice(["02134", "10001", "?"], 44),
        "remark": [f"parcel {row} arrived {kind} again" for row, kind in enumerate(_kinds)],
        "photo": _random.normal(size=(44, 3)).round(2).tolist(),
    }
)
_ROWS = UNTIDY[:40], (np.log(_sizes) + (_kinds == "late"))[:40], UNTIDY[40:]
_ON_COLUMNS = kl.Gaussian(500).on("price") + kl.Spectrum().on("remark") + kl.Linear().on("photo")

# Each estimator, with its training rows, their targets and some later rows.
MODELS = cases.MODELS | {
    "regressor, untidy": (kl.KernelRegressor(), *_ROWS),
    "regressor, untidy, kernel": (kl.KernelRegressor(_ON_COLUMNS), *_ROWS),
    "soft margin, untidy": (kl.SoftMarginSVM(_ON_COLUMNS), _ROWS[0], _ROWS[1] > 6, _ROWS[2]),
    "regressor, Evidence": (
        kl.KernelRegressor(kl.ConvexHull(cases.MEMBERS), objective=kl.objectives.Evidence()),
        cases.X,
        cases.X[:, 0],
        cases.PROBES,
    ),
}


def holds_code(name):
    return any(word in name for word in WITH_CODE)


def objects():
    """What is saved, by name."""
    found = {f"kernel: {name}": kernel for name, (kernel, _) in cases.KERNELS.items()}
    found |= {f"family: {name}": family for name, family in cases.FAMILIES.items()}
    for name, (model, x, y, _) in MODELS.items():
        found[f"model: {name}"] = clone(model).fit(x, y)
    return {name: thing for name, thing in found.items() if not holds_code(name)}


def use(name, thing):
    """What a program gets from one of the `objects`."""
    kind, which = name.split(": ")
    if kind != "model":
        return cases.use(name, thing)
    _, x, y, later = MODELS[which]
    found = cases.use_model(thing, x, y, later)
    if hasattr(thing, "predict_interval"):
        found["interval"] = np.array(thing.predict_interval(later))
    return found


def saved(thing):
    with tempfile.TemporaryDirectory() as folder:
        kl.save(thing, Path(folder, "thing.kl"))
        return Path(folder, "thing.kl").read_bytes()


def stored_fields(data):
    """For each class in a saved file, the names of the fields that its objects have."""
    found = {}
    for tag, *parts in json.loads(zipfile.ZipFile(io.BytesIO(data)).read("records.json")):
        if tag in ("object", "named tuple"):
            found.setdefault(parts[0], set()).update(parts[1])
    return found


def declared_fields(path):
    """For a dataclass or a named tuple, whether each of its fields has a default."""
    cls = resolve_name(path)
    if dataclasses.is_dataclass(cls):
        lacking = dataclasses.MISSING, dataclasses.MISSING
        return {f.name: (f.default, f.default_factory) != lacking for f in dataclasses.fields(cls)}
    return {name: name in cls._field_defaults for name in getattr(cls, "_fields", ())}


def write(things):
    """Write the archive, and give the listed classes that it has no example of."""
    unseen = {f"kernellearn.{at}.{name}" for at, names in LISTED.items() for name in names.split()}
    with zipfile.ZipFile(FOLDER / f"saved-{kl.__version__}.zip", "w", zipfile.ZIP_LZMA) as archive:
        fields = {path: [*declared_fields(path)] for path in sorted(unseen)}
        archive.writestr("fields.json", json.dumps(fields, indent=1))
        for name, thing in things.items():
            archive.writestr(f"{name}.kl", data := saved(thing))
            archive.writestr(f"{name}.json", json.dumps(plain(use(name, thing))))
            unseen -= stored_fields(data).keys()
    return sorted(unseen)


if __name__ == "__main__":
    print("Written. No example holds these classes:", *write(objects()), sep="\n  ")
