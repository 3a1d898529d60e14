"""The commands `monitor` and `changes`."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kernellearn as kl
from kernellearn import cli

HOSTILE = "<script>$x$"
ROOT = str(Path(kl.__file__).parents[1])


def write(path, seed, days=(0,), **changed):
    rng, count = np.random.default_rng(seed), 30 * len(days)
    columns = {HOSTILE: rng.normal(size=count).round(3), "shop": rng.choice(["a", "b"], count)}
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.repeat(days, 30), "D")
    pd.DataFrame({"day": dates, **columns, **changed}).to_csv(path, index=False)
    return str(path)


@pytest.fixture(scope="module")
def first_state(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reference")
    reference, state = write(folder / "reference.csv", 0, range(45)), str(folder / "state.kl")
    assert cli.main(["monitor", "start", reference, "--batches", "day", "--state", state]) == 0
    return state


@pytest.fixture
def state(first_state, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copy(first_state, "state.kl")


def check(*words):
    return cli.main(["monitor", "check", "state.kl", *words])


def test_checks_exit_with_0_until_an_alarm_and_again_after_a_reset(state, capsys):
    assert check(write("a.csv", 1, [45])) == 0
    capsys.readouterr()
    assert check(write("b.csv", 2, [46], **{HOSTILE: 500}), "--json", "--html", "page.html") == 1
    result = json.loads(capsys.readouterr().out)
    assert (result["alarm"], result["start"], result["start_time"]) == (True, 1, "2024-02-16")
    assert (result["columns"][0]["name"], result["columns"][0]["kind"]) == (HOSTILE, "stuck")
    page = Path("page.html").read_text()
    assert (page.count("<img"), "<script" in page, "stuck at 500" in page) == (2, False, True)
    assert check(write("c.csv", 3, [47])) == 1
    assert cli.main(["monitor", "reset", state]) == 0
    assert check(write("d.csv", 4, [48])) == 0


@pytest.mark.parametrize("text", ["", "\n", f"day,{HOSTILE},shop\n"])
def test_an_empty_file_is_an_alarm(state, text, capsys):
    Path("empty.csv").write_text(text)
    assert check("empty.csv") == 1
    assert "empty" in capsys.readouterr().out


def test_a_check_takes_the_flags_for_files_and_columns(state, capsys):
    table = pd.read_csv(write("a.csv", 1, [45])).assign(day="01/03/2024")
    table.to_csv("a.csv", sep="|", index=False)
    assert check("a.csv") == 2
    assert check("a.csv", "--dayfirst", "--separator", "|", "--type", "shop=category") == 0
    assert kl.load(state).history[0].time == "2024-03-01"
    assert check("a.csv", "--ignore", "shop") == 2
    assert "started with" in capsys.readouterr().err


def test_errors_exit_with_2_and_leave_the_state_alone(state, capsys):
    before, batch = Path(state).read_bytes(), write("a.csv", 1, [45])
    kl.save(kl.Gaussian(), "kernel.kl")
    for words, message in [
        (["check", state, "absent.csv"], "cannot be read"),
        (["check", state, batch, "--html", state], "overwrite"),
        (["check", "kernel.kl", batch], "no monitor"),
        (["start", batch, "--state", state], "--replace"),
        (["start", batch, "--state", state, "--replace", "--batches", "10"], "needs 45 batches"),
        ([], "required"),
    ]:
        assert cli.main(["monitor", *words]) == 2
        assert message in capsys.readouterr().err
    assert Path(state).read_bytes() == before


# Two processes check four files each. One is killed amid its last save, with the lock held.
RACE = """
import itertools, os, signal, sys
from kernellearn import cli, Monitor

def check(paths):
    return max(cli.main(["monitor", "check", "state.kl", path]) for path in paths)

if child := os.fork():
    assert check(sys.argv[1:5]) == 0
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
else:
    saves = itertools.count(1)
    os.fsync = lambda _: next(saves) == 4 and signal.raise_signal(signal.SIGKILL)
    check(sys.argv[5:])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
def test_processes_at_once_lose_no_batch_and_count_none_twice_though_one_is_killed(state):
    a, b, c, d, e, f, last = (write(f"{day}.csv", day, [day]) for day in range(45, 52))
    command = [sys.executable, "-c", RACE, a, b, c, d, e, a, f, last]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": ROOT}, check=True, timeout=120)
    assert len(kl.load(state).history) == 6
    assert check(last) == 0
    assert len({each.time for each in kl.load(state).history}) == len(kl.load(state).history) == 7
    assert not [*Path().glob("*.part")]


def test_a_check_that_is_interrupted_while_saving_leaves_the_state_whole(state, monkeypatch):
    batch = write("a.csv", 1, [45])

    def die(_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", die)
        assert check(batch) == 130
    assert kl.load(state).history == []
    assert check(batch) == 0
    assert len(kl.load(state).history) == 1


def test_changes(tmp_path, capsys):
    page, quiet = tmp_path / "page.html", write(tmp_path / "quiet.csv", 0, range(12))
    assert cli.main(["changes", quiet]) == 0
    assert capsys.readouterr().out.startswith("No change")
    shops = np.where(np.arange(360) < 210, "a", "c")
    changed = write(tmp_path / "changed.csv", 0, range(12), shop=shops)
    assert cli.main(["changes", changed, "--json", "--html", str(page)]) == 1
    (change,) = json.loads(capsys.readouterr().out)["changes"]
    assert (change["position"], change["time"], change["columns"]) == (210, "2024-01-08", ["shop"])
    assert page.read_text().count("<img") == 1
    assert cli.main(["changes", changed, "--ignore", "shop", "--describe"]) == 0
    assert cli.main(["changes", changed, "--time", "shop"]) == 2
