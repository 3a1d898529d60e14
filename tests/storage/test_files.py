"""`save` and `load`: what comes back, and what is refused."""

import io
import json
import pickle
import signal
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sklearn
from sklearn.base import clone

import kernellearn as kl
from kernellearn.runtime.runner import Runner
from kernellearn.storage.migrations import CHANGED, MOVED
from tests.release import cases
from tests.storage import examples

KERNEL = kl.Transformed(kl.Gaussian(2.0), [[1.0, 0.5]])
GAUSSIAN = "kernellearn.kernels.classic.Gaussian"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "thing.kl"


def rewrite(path, entry, change):
    """Change one JSON entry, and keep the checksums right."""
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    entries[entry] = json.dumps(change(json.loads(entries[entry])))
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in entries.items():
            archive.writestr(name, data)


def load_records(path, *records):
    kl.save(KERNEL, path)
    rewrite(path, "records.json", lambda _: records)
    return kl.load(path)


CONSTANTS = {name: kernel for name, (kernel, _) in cases.KERNELS.items()} | cases.FAMILIES


@pytest.mark.parametrize("name", CONSTANTS)
def test_a_kernel_or_family_comes_back_equal_or_is_refused_for_its_code(name, path):
    thing = CONSTANTS[name]
    if examples.holds_code(name):
        with pytest.raises(kl.InputError, match=r"(cases|scipy\.spatial\.distance)\.\w+.*no code"):
            kl.save(thing, path)
        assert not path.exists()
        return
    kl.save(thing, path)
    twin = kl.load(path)
    assert (type(twin), repr(twin)) == (type(thing), repr(thing))
    assert twin == thing or "unlabeled" in name


# tests/release/ saves and opens a model of every other kind.
@pytest.mark.parametrize(
    "name",
    [
        "regressor, untidy",
        "regressor, untidy, kernel",
        "regressor, table, low rank",
        "classifier, three classes",
        "classifier, graphs",
        "matrix, table",
        "soft margin, untidy",
    ],
)
def test_a_model_gives_the_same_bits(name, path):
    model, x, y, _ = examples.MODELS[name]
    model = clone(model).fit(x, y)
    kl.save(model, path)
    twin = kl.load(path)
    np.testing.assert_equal(*(examples.use(f"model: {name}", one) for one in (twin, model)))
    assert twin.get_params() == model.get_params()


def test_the_kernel_that_a_test_selects_on_a_table_can_be_saved(path):
    table = examples.UNTIDY.assign(weight=[np.nan, *range(43)])
    kernel = kl.two_sample_test(table[:22], table[22:], n_resamples=19, rng=0).kernel
    kl.save(kernel, path)
    np.testing.assert_equal(kl.load(path)(table[:4]), kernel(table[:4]))


def test_a_model_predicts_the_same_in_a_new_process(path, tmp_path):
    model = kl.KernelRegressor().fit(cases.TABLE, cases.AMOUNT)
    kl.save(model, path)
    cases.NEW_TABLE.to_pickle(tmp_path / "rows")
    code = (
        "import kernellearn as kl, pandas as pd\n"
        "print(kl.load('thing.kl').predict(pd.read_pickle('rows')).tolist())"
    )
    output = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path)
    np.testing.assert_allclose(json.loads(output), model.predict(cases.NEW_TABLE), rtol=1e-12)


def test_a_kill_during_save_leaves_the_old_file_whole(path, tmp_path):
    kl.save(KERNEL, path)
    code = """
import os, signal, zipfile, kernellearn as kl
zipfile.ZipFile.close = lambda self: (self.fp.flush(), os.kill(os.getpid(), signal.SIGKILL))
kl.save(kl.Laplacian(), "thing.kl")
"""
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == -signal.SIGKILL
    assert kl.load(path) == KERNEL
    (draft,) = tmp_path.glob(".*.part")
    with pytest.raises(kl.InputError, match="cut short"):
        kl.load(draft)


def test_saving_again_gives_the_same_bytes_and_leaves_caches_out():
    model = kl.KernelRegressor(kl.Gaussian()).fit(cases.ARRAY, cases.WAVE)
    before = examples.saved(model)
    assert model.feature_importances_.any()
    assert examples.saved(model) == before


def test_what_belongs_to_this_process_is_left_out(path):
    with ThreadPoolExecutor(1) as executor:
        kl.save(Runner(2, executor=executor), path)
    assert kl.load(path) == Runner(2)
    with sklearn.config_context(enable_metadata_routing=True):
        model = kl.SoftMarginSVM(kl.Gaussian()).set_fit_request(sample_weight=True)
    kl.save(model.fit(cases.POOLED, cases.LABELS), path)
    assert kl.load(path).margin_ == model.margin_


def with_attribute(name, value):
    model = kl.ParzenClassifier(kl.Gaussian()).fit(cases.POOLED, cases.LABELS)
    setattr(model, name, model if value == "itself" else value)
    return model


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (
            lambda: kl.Gaussian() * kl.Custom(lambda a, b: a @ b.T),
            r"Product\.right\.function .*lambda",
        ),
        (lambda: kl.Parametric(cases.PoweredExponential, [(1, 2)]), "make_kernel .*PoweredExp"),
        (lambda: kl.KernelRegressor(), "not fitted"),
        (lambda: kl.mmd(cases.X, cases.Y, kl.Gaussian()), "MMDResult"),
        (lambda: [kl.Gaussian()], "class builtins.list"),
        (lambda: with_attribute("note", np.ma.array([1], mask=[1])), r"\.note .*MaskedArray"),
        (lambda: with_attribute("owner", "itself"), "contains itself"),
        (lambda: with_attribute("predict", 1), "would not open again"),
        (lambda: np.prod([kl.Linear()] * 1000), "nested too deeply"),
    ],
)
def test_a_refusal_names_its_cause_and_leaves_the_old_file(make, cause, path):
    kl.save(KERNEL, path)
    with pytest.raises(kl.InputError, match=cause):
        kl.save(make(), path)
    assert kl.load(path) == KERNEL
    assert list(path.parent.iterdir()) == [path]


def test_a_wrong_path_is_refused(path):
    with pytest.raises(kl.InputError, match=r"save\(thing, path\) needs a file's path"):
        kl.save(path, KERNEL)
    with pytest.raises(kl.InputError, match="cannot be written"):
        kl.save(KERNEL, path / "below")
    for wrong in path, path.parent:
        with pytest.raises(kl.InputError, match="cannot be opened"):
            kl.load(wrong)


def test_a_changed_bit_is_refused_or_harmless_and_a_cut_is_refused(path):
    data, harmless = examples.saved(KERNEL), 0
    for at in range(0, len(data), 7):
        path.write_bytes(data[:at])
        with pytest.raises(kl.InputError, match=r"cut short|empty|not a file"):
            kl.load(path)
        path.write_bytes(data[:at] + bytes([data[at] ^ (1 << at % 8)]) + data[at + 1 :])
        try:
            twin = kl.load(path)
        except kl.InputError:
            continue
        assert (twin, twin.matrix.tolist()) == (KERNEL, [[1.0, 0.5]])
        harmless += 1
    # Those lie in zip's own dates and attributes.
    assert harmless < len(data) / 21


def zip_of_something_else():
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("table.csv", "a,b")
    return stream.getvalue()


@pytest.mark.parametrize(
    ("data", "allow_pickle", "cause"),
    [
        (b"", False, "is empty"),
        (b"a,b\n1,2\n", False, "not a file that kl.save wrote"),
        (zip_of_something_else(), True, "a zip archive, but not one"),
        (pickle.dumps(KERNEL), False, "is a pickle"),
        (pickle.dumps(KERNEL)[:-9], True, "damaged"),
        (b"ckernellearn.homogeneity.result\nTwoSampleResult\n.", True, "not here.*homogeneity"),
    ],
    ids=["empty", "text", "zip", "pickle", "cut pickle", "old result"],
)
def test_another_kind_of_file_is_refused(data, allow_pickle, cause, path):
    path.write_bytes(data)
    with pytest.raises(kl.InputError, match=cause):
        kl.load(path, allow_pickle=allow_pickle)


@pytest.mark.parametrize("newer", [{"format": 2}, {"release": "0.100.0"}, {"release": "9.0rc1"}])
def test_a_newer_file_is_refused(newer, path):
    kl.save(KERNEL, path)
    rewrite(path, "kernellearn.json", lambda header: header | newer)
    with pytest.raises(kl.InputError, match=r"newer kernellearn.*Upgrade"):
        kl.load(path)


def test_a_file_of_a_later_patch_opens(path):
    kl.save(KERNEL, path)
    rewrite(path, "kernellearn.json", lambda header: header | {"release": f"{kl.__version__}9"})
    assert kl.load(path) == KERNEL


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (["object", "collections.Counter", {}], "not a class that kl.save writes"),
        (["object", "kernellearn.MMDResult", {}], "not a class that kl.save writes"),
        (["class", "kernellearn.storage.files.save"], "not a class that kl.save writes"),
        (["class", "kernellearn.samples.Sample"], "as a kernel"),
        (["collections.Counter"], "nothing that kl.save writes"),
        (["object", GAUSSIAN, {"gram": 1}], "replace the method gram"),
        (["object", GAUSSIAN, {"__class__": 1}], "replace the method __class__"),
        (["object", "kernellearn.kernels.base.Product", {}], "lacks the field left"),
        (["tuple", [0]], "damaged"),
    ],
)
def test_only_listed_classes_are_constructed(record, cause, path):
    with pytest.raises(kl.InputError, match=cause):
        load_records(path, record)


def test_a_pickled_array_inside_a_file_is_not_opened(path):
    kl.save(KERNEL, path)
    with zipfile.ZipFile(path, "a") as archive, archive.open("data/objects", "w") as entry:
        np.save(entry, np.array([None]), allow_pickle=True)
    records = [["bytes", "data/objects"], ["numpy.ndarray", True, [0]]]
    rewrite(path, "records.json", lambda _: records)
    with pytest.raises(kl.InputError, match="Object arrays cannot be loaded"):
        kl.load(path, allow_pickle=True)


def test_an_earlier_file_is_migrated(path, monkeypatch):
    monkeypatch.setitem(MOVED, "kernellearn.Bell", GAUSSIAN)
    monkeypatch.setitem(CHANGED, GAUSSIAN, lambda gamma: kl.Gaussian((2 * gamma) ** -0.5))
    assert load_records(path, ["object", "kernellearn.Bell", {"bandwidth": 3.0}]) == kl.Gaussian(3)
    assert load_records(path, ["object", GAUSSIAN, {"gamma": 0.125}]) == kl.Gaussian(2)
    assert load_records(path, ["object", GAUSSIAN, {"bandwidth": 3.0}]) == kl.Gaussian(3)


def test_a_field_or_parameter_that_came_later_gets_its_default(path):
    matern = ["object", "kernellearn.kernels.classic.Matern", {"bandwidth": 3.0}]
    assert load_records(path, matern) == kl.Matern(3)
    machine = ["object", "kernellearn.classifiers.svm.SoftMarginSVM", {"C": 5}]
    assert load_records(path, machine).get_params() == kl.SoftMarginSVM(C=5).get_params()
