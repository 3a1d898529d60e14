"""The releases' pickled and saved objects open, and give what they gave."""

import json
import lzma
import pickle
import zipfile
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest
from sklearn.base import clone

import kernellearn as kl
from kernellearn.storage.classes import is_listed
from kernellearn.storage.migrations import CHANGED, MOVED, migration
from kernellearn.storage.pickles import takes
from tests.release import cases
from tests.storage import examples

HERE = Path(__file__).parent
PICKLES, VALUES = {}, {}
for commit in "d51d0cc", "d380723":
    archive = lzma.decompress((HERE / f"{commit}.pickles.xz").read_bytes())
    values = json.loads((HERE / f"{commit}.json").read_text("utf-8"))
    for name, data in pickle.loads(archive).items():
        PICKLES[commit, name], VALUES[commit, name] = data, values[name]
SAVED = [
    (path.name, entry.removesuffix(".kl"))
    for path in sorted(HERE.glob("saved-*.zip"))
    for entry in zipfile.ZipFile(path).namelist()
    if entry.endswith(".kl")
]

# A closed formula repeats to rounding on any processor. A solver stops within a tolerance of the
# best value, and so only within about its square root of the best argument.
TOLERANCES = {"kernel": 1e-9, "model": 1e-7, "family": 2e-3}


def assert_gives(name, found, stored, tolerances=TOLERANCES):
    tolerance = tolerances[name.split(":")[0]]
    for key, value in stored.items():
        if np.asarray(value).dtype.kind == "f":
            close = {"rtol": tolerance, "atol": tolerance / 10, "strict": True, "err_msg": key}
            np.testing.assert_allclose(np.asarray(found[key], float), np.array(value), **close)
        else:
            assert np.asarray(found[key]).tolist() == value, key


@pytest.fixture
def opened(tmp_path):
    def load(data):
        (tmp_path / "old.pickle").write_bytes(data)
        return kl.load(tmp_path / "old.pickle", allow_pickle=True)

    return load


@pytest.mark.parametrize(("commit", "name"), PICKLES)
def test_a_pickle_gives_what_it_gave(commit, name, opened):
    thing = opened(PICKLES[commit, name])
    assert type(thing).__name__ in repr(thing) or name.startswith("kernel")
    # Whoever opens an old model may well pickle it again, or save it.
    thing = opened(pickle.dumps(thing))
    if not examples.holds_code(name):
        thing = opened(examples.saved(thing))
    assert_gives(name, cases.use(name, thing), VALUES[commit, name])


@pytest.mark.parametrize(("archive", "name"), SAVED)
def test_a_saved_file_gives_what_it_gave(archive, name, tmp_path):
    with zipfile.ZipFile(HERE / archive) as files:
        (tmp_path / "old.kl").write_bytes(files.read(f"{name}.kl"))
        stored = json.loads(files.read(f"{name}.json"))
    # Since 0.2, a model may predict in single precision.
    tolerances = TOLERANCES | {"model": 1e-3, "later": 1e-3}
    assert_gives(name, examples.use(name, kl.load(tmp_path / "old.kl")), stored, tolerances)


@pytest.mark.parametrize("archive", sorted({archive for archive, _ in SAVED}))
def test_a_stored_class_has_its_fields_or_a_migration(archive):
    with zipfile.ZipFile(HERE / archive) as files:
        pinned = json.loads(files.read("fields.json"))
    for path, stored in pinned.items():
        if path in CHANGED and takes(migration(path), **dict.fromkeys(stored)):
            continue
        remedy = f"{path} has changed since {archive}. Add it to kernellearn/storage/migrations.py."
        moved = MOVED.get(path, path)
        assert is_listed(resolve_name(moved)), remedy
        today = examples.declared_fields(moved)
        assert today.keys() >= set(stored), remedy
        assert all(today[name] for name in today.keys() - set(stored)), remedy


def test_this_release_has_its_saved_examples():
    assert f"saved-{kl.__version__}.zip" in dict(SAVED), "Run python -m tests.storage.examples."


@pytest.mark.parametrize(("commit", "name"), [key for key in PICKLES if "kernel: " in key[1]])
def test_a_pickled_kernel_equals_one_made_today(commit, name, opened):
    today = cases.KERNELS[name.removeprefix("kernel: ")][0]
    assert opened(PICKLES[commit, name]) == today
    assert hash(opened(PICKLES[commit, name])) == hash(today)


@pytest.mark.parametrize("name", cases.MODELS)
def test_a_pickled_estimator_has_every_parameter_of_today(name, opened):
    old = clone(opened(PICKLES["d380723", f"model: {name}"]))
    assert old.get_params(deep=False) == cases.MODELS[name][0].get_params(deep=False)


@pytest.mark.parametrize("name", ["regressor, table", "classifier, table", "matrix, table"])
def test_a_pickled_estimator_describes_its_columns(name, opened):
    old = opened(PICKLES["d380723", f"model: {name}"])
    assert list(old.columns_) == old.feature_names_in_.tolist()
    assert {"number", "category"} <= set(old.columns_.values())
    assert list(old.notes_) == []
