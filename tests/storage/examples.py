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
from kernellearn.kernels.waves import Cycle
from kernellearn.storage.listed import LISTED
from tests.release import cases
from tests.release.record import plain

FOLDER = Path(__file__).parent.parent / "release"
# These hold a function or a class from outside the library.
WITH_CODE = ("a user's", "ExpDistance", "Weighted", "Custom", "constrained")
# These have large forests, and no class that the others lack.
_LARGE = ("regressor, table", "regressor, table, low rank", "classifier, table")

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


_days = pd.date_range("2022-01-03", periods=112)
_wave = np.exp(np.arange(112) / 90 + 0.4 * (_days.day_of_week > 4) + 0.05 * _random.randn(112))
_SALES = pd.DataFrame({"day": _days}), 10 * _wave
_PANEL = pd.concat([_SALES[0].assign(shop=s, price=_random.rand(112)) for s in "abc"])
_TAKINGS = np.outer([9, 10, 12], _wave).ravel() - 8 * _PANEL["price"].to_numpy()
_PANEL_ROWS = np.argsort(_PANEL["day"].to_numpy(), kind="stable")
_WIDE = pd.DataFrame(_random.normal(size=(206, 2)).round(3), columns=["a", "b"]).assign(
    town=_random.choice([*"pqrstuvw"], 206), gaps=_random.choice([np.nan, 1, 2, 3], 206)
)
_PRICES = np.exp((_WIDE["a"] > 0) + _WIDE["b"] * (_WIDE["town"] < "s") + 0.2 * _random.randn(206))
_WIDE.loc[203:, ["a", "town"]] = [[np.nan, "p"], [0, "new"], [9, "q"]]
_GAPPY = UNTIDY.assign(weight=[np.nan, *range(43)])
_SMOOTH = _random.rand(34, 2)
_ORDERS = pd.DataFrame(
    {
        "day": _days[:30].repeat(12),
        "price": _random.lognormal(size=360).round(2),
        "weight": _random.rand(360).round(2),
        "shop": _random.choice(["web", "app"], 360),
    }
)

# Each estimator that 0.1 did not have or could not fit, with its rows, targets and later rows.
LATER_MODELS = {
    "prices": (kl.KernelRegressor(), _WIDE[:200], _PRICES[:200], _WIDE[200:]),
    "dear": (kl.KernelClassifier(max_rank=50), _WIDE[:200], _PRICES[:200] > 2, _WIDE[200:]),
    "series": (kl.KernelRegressor(), _SALES[0][:105], _SALES[1][:105], _SALES[0][105:]),
    "panel": (
        kl.KernelRegressor(),
        _PANEL.iloc[_PANEL_ROWS[:330]],
        _TAKINGS[_PANEL_ROWS[:330]],
        _PANEL.iloc[_PANEL_ROWS[330:]],
    ),
    "smooth": (kl.KernelRegressor(), _SMOOTH[:30], np.sin(_SMOOTH[:30] @ [3, 1]), _SMOOTH[30:]),
}
LATER_FAMILIES = {
    "Partitions": kl.Partitions(3),
    "Frequencies": kl.Frequencies(0.1, 2, harmonics=True).on("day"),
    "SmoothFunctions": kl.SmoothFunctions(),
    "default of a table": kl.default_family(_WIDE),
    "default of a series": kl.default_family(_SALES[0]),
}


def watching():
    """A monitor whose alarm is on."""
    monitor = kl.Monitor(_ORDERS[:312], batches="day", horizon=20)
    monitor.check(_ORDERS[312:324])
    monitor.check(_ORDERS[324:336].drop(columns="price"))
    return monitor


def use_later(name, thing):
    if name in LATER_FAMILIES:
        return {"kind": type(thing).__name__, "members": len(thing.traits.members)}
    if name.endswith("kernel"):
        return {"gram": thing(_GAPPY[:4] if name == "a test's kernel" else _SMOOTH[:4, :1])}
    if name == "monitor":
        history = [(check.alarm, check.rows, str(check.time)) for check in thing.history]
        check = thing.check(_ORDERS[336:348])
        found = {"history": str(history), "next": [check.alarm, check.start, check.number]}
        # The stored tables mean something only with the constants that they were made for.
        return found | {"evidence": round(check.evidence, 2)}
    later = LATER_MODELS[name][3]
    why = thing.explain(later[:1])
    found = {"base": why.base, "neighbours": why.neighbours[:, 0], "parts": len(thing.structure_)}
    if isinstance(thing, kl.KernelClassifier):
        return found | {"probabilities": thing.predict_proba(later)}
    found["means"], found["deviations"] = thing.predict(later, return_std=True)
    return found | {"interval": np.array(thing.predict_interval(later))}


def holds_code(name):
    return any(word in name for word in WITH_CODE)


def objects():
    """What is saved, by name."""
    found = {f"kernel: {name}": kernel for name, (kernel, _) in cases.KERNELS.items()}
    found |= {f"family: {name}": family for name, family in cases.FAMILIES.items()}
    for name, (model, x, y, _) in MODELS.items():
        if name not in _LARGE:
            found[f"model: {name}"] = clone(model).fit(x, y)
    for name, (model, x, y, _) in LATER_MODELS.items():
        found[f"later: {name}"] = clone(model).fit(x, y)
    found |= {f"later: {name}": family for name, family in LATER_FAMILIES.items()}
    found["later: monitor"], found["later: a cycle's kernel"] = watching(), Cycle(0.3, 2.0)
    test = kl.two_sample_test(_GAPPY[:22], _GAPPY[22:], n_resamples=19, rng=0)
    found["later: a test's kernel"] = test.kernel
    return {name: thing for name, thing in found.items() if not holds_code(name)}


def use(name, thing):
    """What a program gets from one of the `objects`."""
    kind, which = name.split(": ")
    if kind == "later":
        return use_later(which, thing)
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
