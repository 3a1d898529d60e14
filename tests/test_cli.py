import io
import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import kernellearn as kl
from kernellearn import cli, tables


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # One draw in thirteen of so few rows seems autocorrelated by chance. This one does not.
    rng = np.random.default_rng(1)
    both = pd.DataFrame({"dose": np.repeat([10, 2, 5], 30), "v": rng.normal(size=90).round(2)})
    both["v"] += 3 * (both["dose"] == 10)
    both["arm"] = ["Treated"] * 30 + ["control"] * 57 + [None] * 3
    both.to_csv("all.csv", index=False)
    (tmp_path / "two.csv").write_text("v\na\nb\n")
    for name, dose in (("a", 2), ("b", 5), ("c", 10)):
        both.loc[both["dose"] == dose, ["v"]].to_csv(f"{name}.csv", index=False)


@pytest.fixture
def run(capsys):
    def call(words):
        code = cli.main(["compare", *words.split(" ")])
        return code, *capsys.readouterr()

    return call


@pytest.mark.parametrize(
    ("words", "code", "start"),
    [
        ("a.csv b.csv", 0, "No difference detected: a.csv (30 rows) against b.csv (30 rows)"),
        ("a.csv c.csv", 1, "Different"),
        ("a.csv c.csv --alpha 0.0009", 1, "Different"),
        ("all.csv --by ARM", 1, "Different: arm = Treated (30 rows) against arm = control (57"),
        ("all.csv --by arm --values control treated", 1, "Different: arm = control"),
        ("all.csv --by dose --values 5.0 2 --only v", 0, "No difference detected: dose = 5 "),
    ],
)
def test_exit_codes_are_diffs(run, words, code, start):
    assert run(words)[0] == code
    assert run(words)[1].startswith(start)


def test_json_is_the_python_result(run):
    code, out, err = run("a.csv c.csv --json --seed 3 --resamples 49 --jobs 1 --max-pairs all")
    assert (code, err) == (1, "")
    assert json.loads(out) == kl.compare("a.csv", "c.csv", rng=3, n_resamples=49).to_dict()


def test_by_counts_the_rows_it_leaves_out_and_keeps_their_lines(run):
    result = json.loads(run("all.csv --by arm --json")[1])
    assert result["notes"][0] == "Left out 3 rows where 'arm' is missing."
    last = result["typical_rows"][-1]
    assert last["cells"]["v"] == pd.read_csv("all.csv")["v"][last["row"]]
    assert last["line"] == last["row"] + 2
    assert "30 rows where 'dose' has another value" in run("all.csv --by dose --values 2 10")[1]


def test_by_takes_a_word_among_numbers_for_a_label(run):
    pd.DataFrame({"grade": [*range(1, 9), "K"] * 5, "v": np.sin(range(45))}).to_csv(
        "g.csv", index=False
    )
    assert "grade = K (5 rows) against grade = 1 (5" in run("g.csv --by grade --values K 1")[1]


def test_reading_flags_reach_both_files(run, tmp_path):
    for name in "ac":
        body = (tmp_path / f"{name}.csv").read_text().replace(".", ",").replace("\n", ":é\n")
        (tmp_path / name).write_text(body + "gone:é\n", "mac-roman")
    flags = "--separator : --decimal , --encoding mac-roman --skip 1 --no-header --missing gone"
    result = json.loads(run(f"a c --json --max-pairs 1e6 {flags}")[1])
    assert (result["sizes"], result["different"]) == ([31, 31], True)
    assert [column["name"] for column in result["columns"]] == ["0"]


def test_html_is_written_beside_the_text(run, tmp_path):
    assert run("a.csv c.csv --html r.html")[1].startswith("Different")
    assert "<h1>Different</h1>" in (tmp_path / "r.html").read_text("utf-8")


@pytest.mark.parametrize("failing", ["kernellearn.report.as_html", "os.fsync"])
def test_a_failure_keeps_the_earlier_report(run, tmp_path, monkeypatch, failing):
    def fail(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "r.html").write_text("earlier")
    monkeypatch.setattr(failing, fail)
    assert run("a.csv b.csv --resamples 39 --html r.html")[0] == 2
    assert (tmp_path / "r.html").read_text() == "earlier"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("a.csv", "either two files"),
        ("a.csv b.csv --by v", "either two files"),
        ("a.csv b.csv --values 1 2", "give --by"),
        ("a.csv no\x1b[2J\n.csv", "no\\x1b[2J\\n.csv cannot be read"),
        ("a.csv b.csv --alpha often", "--alpha"),
        ("a.csv b.csv --max-pairs some", "a number, all or auto"),
        ("a.csv b.csv --seed -1", "-1"),
        ("a.csv b.csv --colour", "--colour"),
        ("a.csv b.csv --html nowhere/r.html", "folder that exists"),
        ("a.csv b.csv --html ./b.csv", "overwrite"),
        ("a.csv b.csv --html " + "r" * 300, "cannot be written"),
        ("all.csv --by v", "Only one row has"),
        ("all.csv --by dose --values 2", "at least two values"),
        ("all.csv --by dose --control 7", "--control names '7'"),
        ("a.csv b.csv --control 2", "give --by"),
        ("a.csv b.csv --type v", "NAME=KIND"),
        ("a.csv b.csv --type v=colour", "'number', 'category'"),
        ("a.csv b.csv --type w=number", "names 'w'"),
        ("a.csv b.csv --missing w=-9", "names 'w'"),
        ("a.csv b.csv --blocks some", "a number of rows or auto"),
        ("a.csv b.csv --min-share 3", "between 0 and 1"),
        ("--ignore v a.csv b.csv", "before any flag"),
        ("two.csv --by v", "no column to compare"),
        ("all.csv --by sex", "'sex'"),
        ("all.csv --by dose --values 2 7", "'7', which no row has"),
        ("all.csv --by dose --values 2 2", "twice"),
    ],
)
def test_errors_are_one_line_and_exit_with_2(run, words, message):
    code, out, err = run(words)
    assert (code, out) == (2, "")
    assert err.startswith("kernellearn: error: ")
    assert message in err
    assert err.count("\n") == 1


@pytest.mark.parametrize(
    ("error", "code"), [(MemoryError, 2), (KeyError, 2), (KeyboardInterrupt, 130)]
)
def test_no_crash_passes_for_a_difference(run, monkeypatch, error, code):
    def fail(*args, **options):
        raise error

    monkeypatch.setattr(tables, "compare", fail)
    assert run("a.csv b.csv")[0] == code


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_the_report_never_overwrites_an_input_under_another_name(run, tmp_path, link):
    before = (tmp_path / "b.csv").read_text()
    link("b.csv", "r.html")
    code, _, err = run("a.csv b.csv --html r.html")
    assert (code, "overwrite" in err, (tmp_path / "b.csv").read_text()) == (2, True, before)


def test_an_error_exits_with_2_without_a_stderr(monkeypatch, capsys):
    closed = io.StringIO()
    closed.close()
    for stream in (None, closed):
        monkeypatch.setattr(sys, "stderr", stream)
        assert cli.main(["compare", "a.csv"]) == 2
    assert not capsys.readouterr().out
    monkeypatch.setattr(sys, "stderr", None)
    monkeypatch.setattr(sys, "stdout", None)
    assert cli.main(["compare", "a.csv", "b.csv", "--resamples", "19"]) == 0


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_an_error_exits_with_2_when_the_disk_is_full(monkeypatch):
    with open("/dev/full", "w") as full:
        done = subprocess.run([sys.executable, "-m", "kernellearn", "compare"], stderr=full)
        monkeypatch.setattr(sys, "stdout", full)
        assert (done.returncode, cli.main(["compare", "a.csv", "b.csv"])) == (2, 2)


def test_by_compares_all_pairs_of_more_than_two_values(run, tmp_path):
    code, out, _ = run("all.csv --by dose --only v --resamples 99 --html r.html")
    assert code == 1
    assert out.startswith("Different: 3 values of dose, in all pairs\n  p = 0.01")
    assert "2 of 3 pairs differ" in out
    rows = [line.split() for line in out.splitlines() if " v " in line]
    assert [(row[2], row[5]) for row in rows] == [("10", "yes"), ("10", "yes"), ("5", "no")]
    page = (tmp_path / "r.html").read_text("utf-8")
    assert (page.count("<img"), page.count('<tr class="marked">')) == (1, 2)


def test_by_compares_each_value_with_a_control(run):
    result = json.loads(run("all.csv --by dose --control 5 --only v --resamples 99 --json")[1])
    assert (result["different"], result["control"], result["sizes"]) == (True, "dose = 5", [30] * 3)
    assert [(pair["names"], pair["different"]) for pair in result["pairs"]] == [
        (["dose = 5", "dose = 10"], True),
        (["dose = 5", "dose = 2"], False),
    ]
    assert result["pvalue"] == result["pairs"][0]["pvalue"] == 0.01
    assert result["left_out"] == [{"name": "arm", "reason": "as asked"}]


def test_strict_blames_only_the_pairs_that_lack_a_column(run):
    both = pd.read_csv("all.csv")[["dose", "v"]]
    both.assign(day=["2024-01-31"] * 60 + [None] * 30).to_csv("days.csv", index=False)
    result = json.loads(run("days.csv --by dose --strict --min-auc 1 --resamples 9 --json")[1])
    assert {" ".join(pair["names"]): pair["different"] for pair in result["pairs"]} == {
        "dose = 2 dose = 5": True,
        "dose = 2 dose = 10": False,
        "dose = 5 dose = 10": True,
    }


def test_a_missing_code_may_be_for_the_column_of_by(run):
    out = run("all.csv --by dose --missing dose=10 --type dose=category --resamples 19")[1]
    assert "Left out 30 rows where 'dose' is missing." in out


def test_the_file_may_follow_two_values(run):
    assert run("--by dose --values 5 2 all.csv --only v --resamples 19")[0] == 0


def test_the_new_gates_reach_the_result(run, tmp_path):
    pd.read_csv("b.csv").assign(extra=1).to_csv("d.csv", index=False)
    flags = "--json --resamples 19 --strict --min-share 0.1 --blocks 3 --type V=Number"
    code, out, _ = run(f"a.csv d.csv {flags}")
    result = json.loads(out)
    assert (code, result["min_share"], result["block_length"]) == (1, 0.1, 3)
    assert result["schema_changes"] == [{"name": "extra", "change": "new"}]


def test_an_ascii_terminal_gets_ascii(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert cli.main(["compare", "a.csv", "c.csv"]) == 1
    assert b" -> " in sys.stdout.buffer.getvalue()


def test_a_closed_pipe_keeps_the_exit_code():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "kernellearn", "compare", "a.csv", "b.csv"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_dask_scheduler_gives_the_local_answer(run, monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr(cli.cluster, "_SECONDS_TO_CONNECT", 2)
    options = {"host": "127.0.0.1", "dashboard_address": None, "processes": False}
    with LocalCluster(n_workers=0, protocol="tcp://", threads_per_worker=1, **options) as cluster:
        words = f"a.csv c.csv --json --scheduler {cluster.scheduler_address}"
        assert "has no workers" in run(words)[2]
        cluster.scale(1)
        cluster.wait_for_workers(1)
        assert run(words)[:2] == run("a.csv c.csv --json")[:2]
        assert cluster.scheduler.n_tasks > 0


def test_a_scheduler_that_cannot_be_used(run, monkeypatch):
    def refuse(*args, **options):
        raise OSError("timed out")

    monkeypatch.setattr("distributed.Client", refuse)
    assert "cannot be reached (timed out)" in run("a.csv b.csv --scheduler mock")[2]
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert ".[dask]" in run("a.csv b.csv --scheduler mock")[2]
