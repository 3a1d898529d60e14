"""One table means the same to every test and estimator."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import kernellearn as kl
from kernellearn.columns.for_models import encoding_for_models
from kernellearn.columns.hints import Hints

WORDS = ["parcel", "box", "driver", "door", "morning", "street", "order", "item"]
QUICK = {"n_resamples": 99, "rng": 0}


def messy(seed, rows=120, broken=0.2):
    rng = np.random.default_rng(seed)
    price, is_broken = rng.uniform(100, 9000, rows), rng.random(rows) < broken
    days = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(900, size=rows), "D")
    table = {
        "order_id": seed * 1000 + rng.permutation(rows),
        "price": [f"${value:,.0f}" for value in price],
        "ordered": days.strftime("%d/%m/%Y"),
        "mass": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(size=rows)),
        "remark": [
            " ".join([*rng.choice(WORDS, 5), ["fine", "broken"][int(b)]]) for b in is_broken
        ],
        "photo": rng.normal(size=(rows, 4)).round(3).tolist(),
        "postcode": rng.choice(["02134", "07030", "10001"], rows),
    }
    return pd.DataFrame(table), price / 3000 + 2 * is_broken


(A, TARGET), (B, _), (C, _) = messy(1), messy(5), messy(3, broken=0.9)
KINDS = ["id", "number", "date", "number", "text", "embedding", "category"]


@pytest.fixture(params=["frame", "records", "path"])
def form(request, tmp_path):
    def convert(frame):
        frame.to_csv(path := tmp_path / f"{len([*tmp_path.iterdir()])}.csv", index=False)
        return {"frame": frame, "records": frame.to_dict("records"), "path": path}[request.param]

    return convert


def test_every_test_takes_the_messy_table(form):
    a, b, c = map(form, (A, B, C))
    assert kl.compare(a, c, n_resamples=99).columns[0].name == "remark"
    assert kl.two_sample_test(a, b, **QUICK).pvalue > 0.05
    found = kl.two_sample_test(a, c, **QUICK)
    assert (found.pvalue, found.subsets[0].columns) == (0.01, ("remark",))
    assert A.columns[found.column_evidence.argmax()] == "remark"
    assert "Left out as IDs: 'order_id'." in found.notes
    assert found.witness(a).mean() > found.witness(c).mean()
    assert kl.mmd(a, c, found.kernel).mmd2 == pytest.approx(found.witness.norm() ** 2, rel=1e-4)
    pairs = kl.k_sample_test([a, b, c], **QUICK).pairs
    assert [pair.pvalue <= 0.05 for pair in pairs.values()] == [False, True, True]
    assert kl.independence_test(a, TARGET, **QUICK).pvalue == 0.01
    assert kl.independence_test(b, TARGET, **QUICK).pvalue > 0.05
    assert kl.relative_test(a, b, c, rng=0).pvalue < 0.05


def test_both_estimators_take_the_messy_table(form):
    new, truth = messy(4)
    model = kl.KernelRegressor().fit(form(A), TARGET)
    assert model.columns_ == dict(zip(A.columns, KINDS, strict=True))
    assert "'order_id'" in model.notes_[-1]
    assert model.score(form(new), truth) > 0.9
    np.testing.assert_allclose(model.predict(form(new[:1])), model.predict(new)[:1], rtol=1e-4)
    assert kl.KernelClassifier().fit(form(A), TARGET > 2).score(form(new), truth > 2) > 0.85


STEPS = np.random.default_rng(0).permutation(160)


@pytest.mark.parametrize(
    "column",
    [
        ["?", *map(str, STEPS[1:] / 7)],
        [f"${1000 + 37 * step:,}" for step in STEPS],
        (pd.Timestamp("2021-01-01") + pd.to_timedelta(STEPS, "D")).strftime("%d/%m/%Y"),
        [f"{1950 + step // 12}-{step % 12 + 1:02}" for step in STEPS],
        [f"{step // 10},{step % 10}" for step in STEPS],
        [f"{step // 60 + 9}:{step % 60:02}" for step in STEPS],
        pd.to_timedelta(300 * STEPS, "D"),
        [[step / 9, 1.0] for step in STEPS],
    ],
    ids=["?", "prices", "day first", "months", "commas", "clock", "durations", "embedding"],
)
def test_the_estimators_lose_no_column(column):
    table = pd.DataFrame({"column": column, "noise": np.random.default_rng(1).normal(size=160)})
    assert kl.KernelRegressor().fit(table[:100], STEPS[:100]).score(table[100:], STEPS[100:]) > 0.9


def test_later_rows_are_matched_by_name():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=["a", "b"])
    for model in kl.KernelRegressor(), kl.KernelRegressor(kl.Gaussian().on(["a", "b"])):
        for fitted in table, table.assign(empty=None):
            expected = model.fit(fitted, table["a"]).predict(fitted[:1])
            row = fitted.iloc[0].to_dict() | {"empty": 5, "request": "r1"}
            for later in [row], row, pd.DataFrame([row]).iloc[:, ::-1]:
                assert model.predict(later) == pytest.approx(expected)


@pytest.mark.parametrize("model", [kl.KernelClassifier(), kl.ParzenClassifier(kl.Delta())])
def test_codes_that_come_back_as_numbers_are_the_same(model):
    table, y = A[["postcode"]].astype("category"), A["postcode"] == "02134"
    assert model.fit(table, y).score(table.astype(str).astype(int), y) == 1


def test_a_named_kernel_takes_the_kinds_that_it_can():
    gram = kl.Linear().on("price")(A[:2])
    assert gram[0, 0] == float(A["price"][0].strip("$").replace(",", "")) ** 2
    days = pd.DataFrame({"on": ["13/01/2024", "15/01/2024"]})
    assert kl.Gaussian(2.0)(days)[0, 1] == pytest.approx(np.exp(-0.5))
    mixed = kl.Gaussian().on("photo") + kl.Delta().on("postcode") + kl.Spectrum().on("remark")
    assert kl.two_sample_test(A, C, mixed, **QUICK).pvalue == 0.01
    for column, message in ("remark", "column 'remark' holds"), ("mass", "NaN at .* column 'mass'"):
        with pytest.raises(kl.InputError, match=message):
            kl.two_sample_test(A, B, kl.Gaussian().on(column))


def test_hints_reach_every_function():
    x = {"on": ["01/02/2024", "03/02/2024"] * 10, "code": [1, 2, 3, -9] * 5}
    hints = {"types": {"code": "category"}, "missing": {"code": -9}}
    y, z = np.arange(20.0), {"v": np.arange(20.0)}
    assert kl.KernelRegressor(**hints, dayfirst=True).fit(x, y).columns_["code"] == "category"
    assert kl.independence_test({"v": x["code"]}, x, **hints, dayfirst=True, **QUICK).pvalue == 0.01
    for run in (
        lambda **given: kl.two_sample_test(x, x, **given),
        lambda **given: kl.k_sample_test([x, x, x], **given),
        lambda **given: kl.relative_test(x, x, x, **given),
        lambda **given: kl.equivalence_test(x, x, kl.Delta(), 0.1, **given),
        lambda **given: kl.independence_test(x, z, **given),
        lambda **given: kl.SoftMarginSVM(**given).fit(x, y > 9),
    ):
        with pytest.raises(kl.InputError, match="names 'colour'"):
            run(types={"colour": "category"}, dayfirst=True)
    with pytest.raises(kl.InputError, match="dayfirst="):
        kl.KernelRegressor().fit(x, y)


def test_a_column_can_give_the_design():
    before = pd.DataFrame({"v": np.random.default_rng(0).normal(size=30), "who": range(30)})
    after = before.assign(v=before["v"] + 0.2)
    for family in None, kl.Gaussian():
        assert kl.two_sample_test(before, after, family, strata="who", **QUICK).pvalue == 0.01


def test_a_blank_in_an_array_is_a_value_of_its_own():
    x, y = np.random.default_rng(0).normal(size=(2, 60, 2))
    y[::2, 1] = np.nan
    result = kl.two_sample_test(x, y, **QUICK)
    assert result.column_pvalues[1] == 0.01 < result.column_pvalues[0]
    assert result.witness(y).mean() < 0


def test_single_columns_need_not_have_one_name():
    before, after = A["remark"].rename("before"), C["remark"].rename("after")
    assert kl.two_sample_test(before, after, **QUICK).pvalue == 0.01


def test_tests_refuse_tables_with_other_columns():
    for other, message in (
        (B.drop(columns="mass"), "only one has"),
        (B.assign(mass=B["photo"]), "holds"),
    ):
        with pytest.raises(kl.InputError, match=message):
            kl.two_sample_test(A, other)


def test_two_units_never_pass_for_one(tmp_path):
    def saved(name, spell):
        (tmp_path / name).write_text("v,n\n" + "".join(f"{spell(i)},{i % 7}\n" for i in range(60)))
        return tmp_path / name

    with pytest.raises(kl.InputError, match="one unit"):
        kl.compare(saved("a", "{} kg".format), saved("b", "{} lb".format))
    assert kl.compare(saved("a", "{}%".format), saved("b", lambda i: i / 100)).pvalue == 1


def test_plain_arrays_load_no_table_library():
    code = (
        "import sys, numpy, kernellearn as kl; x = numpy.eye(6); kl.two_sample_test(x, x + 1);"
        "sys.exit(bool({'pandas', 'pyarrow'} & {*sys.modules}))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_few_familiar_rows_are_encoded_as_any_others():
    table = A[["mass", "postcode"]].assign(flag=A["mass"] > 0, count=range(len(A)))
    table.loc[::7, "postcode"] = np.nan
    encoding, matrix, _ = encoding_for_models(table, Hints())
    assert encoding._without_reading(table[:16]) is not None
    np.testing.assert_array_equal(encoding.points(table[:16], "X").values, matrix[:16])
    for odd, expected in ("07030", 1), (7030, 1), ("99999", -1), ("NA", np.nan):
        row = encoding.points(table[:1].assign(postcode=odd, mass="1.5"), "X").values
        np.testing.assert_array_equal(row[0, :2], [1.5, expected])


def test_a_new_word_needs_no_reading_unless_it_could_be_a_known_one():
    encoding, *_ = encoding_for_models(pd.DataFrame({"town": ["Oslo", "Lyon", "1"] * 9}), Hints())
    for word, expected in ("Pisa", -1), ("OSLO", 2), (" Oslo", 2), ("true", 0), ("null", np.nan):
        row = pd.DataFrame({"town": [word]})
        assert (encoding._without_reading(row) is not None) == (word == "Pisa")
        np.testing.assert_array_equal(encoding.points(row, "X").values, [[expected]])


def test_text_is_scored_by_fits_that_have_not_seen_it():
    rng = np.random.default_rng(0)
    words = np.array(["".join(rng.choice([*"abcdefghijklmnop"], 6)) for _ in range(1000)])
    classes = rng.integers(2, size=700)
    remarks = [
        " ".join([*rng.choice(words[40:], 8), words[20 * c + rng.integers(20)]]) for c in classes
    ]
    table, weights = pd.DataFrame({"remark": [None, *remarks[1:]]}), np.ones(500)

    encoding, matrix, _ = encoding_for_models(table[:500], Hints(), classes[:500], weights)
    later = encoding.points(table[500:], "X").values[:, -1]
    seen = abs(np.corrcoef(matrix[1:, -1], classes[1:500])[0, 1])
    assert 0.7 < seen < abs(np.corrcoef(later, classes[500:])[0, 1]) + 0.03
    assert np.isnan(matrix[0]).all()
    assert later.mean() == pytest.approx(matrix[1:, -1].mean(), abs=0.1)

    unrelated = encoding_for_models(table[:500], Hints(), rng.normal(size=(500, 1)), weights)[1]
    assert unrelated.shape[1] == matrix.shape[1] - 1
