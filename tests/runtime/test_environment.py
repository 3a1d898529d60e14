"""Quotas, damaged caches, and processes that are set up in unusual ways."""

import errno
import io
import os
import runpy
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import proclimits
import psutil
import pytest

import kernellearn as kl
from kernellearn.runtime import memory, remote, runner, threads


def test_a_memory_quota_refuses_a_problem_that_would_not_fit(monkeypatch, rng):
    monkeypatch.setattr(proclimits, "get_memory_budget", lambda: SimpleNamespace(available=1e6))
    with pytest.raises(kl.InputError, match="GB of memory"):
        kl.SoftMarginSVM(kl.Gaussian()).fit(rng.normal(size=(2000, 2)), np.arange(2000) % 2)


@pytest.mark.skipif(not psutil.LINUX, reason="Only Linux enforces this limit.")
def test_memory_in_use_counts_against_the_address_space(monkeypatch):
    cap = psutil.Process().memory_info().vms + 50_000_000
    monkeypatch.setattr(psutil.Process, "rlimit", lambda *_: (cap, cap))
    assert 0 < memory.available_bytes() < 60_000_000


@pytest.mark.parametrize(("quota", "workers"), [(None, 8), (0.5, 1), (2.5, 3), (64, 8)])
def test_a_quota_of_cores_caps_the_threads(quota, workers, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setattr(threads, "_core_quota", lambda: quota)
    assert runner.Runner(n_jobs=-1).workers == workers
    assert runner.Runner().workers <= workers
    assert runner.Runner(n_jobs=5).workers == 5


@pytest.fixture
def new_process(tmp_path):
    """Gives a compiled function as a new process would find it, with only the cache on disk."""
    source = tmp_path / "doubling.py"
    source.write_text("from kernellearn.pairs.jit import compiled\n@compiled\ndef f(x): return 2*x")
    return lambda: runpy.run_path(str(source), run_name=__name__)["f"]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("length", [0, 40])
def test_a_damaged_cache_is_written_anew(suffix, length, new_process):
    first = new_process()
    assert first(1) == 2
    with os.scandir(first.stats.cache_path) as files:
        (damaged,) = (file for file in files if file.name.endswith(suffix))
    os.truncate(damaged, length)
    for hits in 0, 1:
        function = new_process()
        assert function(2) == 4
        assert sum(function.stats.cache_hits.values()) == hits


def test_a_disk_that_fills_up_only_loses_the_cache(new_process, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    function = new_process()
    monkeypatch.setattr(os, "replace", refuse)
    assert function(2) == 4


def test_numpy_takes_over_where_compiling_is_switched_off():
    code = """
import numpy as np, kernellearn as kl
x, y = np.random.default_rng(0).normal(size=(2, 250, 3))
families = None, kl.Bandwidths(kl.Laplacian())
pvalues = [kl.two_sample_test(x, y + 0.1, f, n_resamples=99, rng=0).pvalue for f in families]
"""
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    command = [sys.executable, "-W", "error", "-c", f"{code}print(*pvalues)"]
    printed = subprocess.check_output(command, env=environment, text=True)
    exec(code, here := {})
    assert list(map(float, printed.split())) == pytest.approx(here["pvalues"], abs=0.011)


@pytest.mark.parametrize("progress", [True, None])
def test_a_bar_needs_no_standard_error(progress, monkeypatch):
    closed = io.StringIO()
    closed.close()
    for stream in None, closed:
        monkeypatch.setattr(sys, "stderr", stream)
        assert list(runner.Runner(progress=progress).track(range(3), "steps")) == [0, 1, 2]


def test_a_cluster_without_workers_is_woken_or_refused(monkeypatch, rng):
    from distributed import Client, LocalCluster

    x, y = rng.normal(size=(2, 300, 2))
    options = {"n_resamples": 19, "rng": 0}
    setup = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp://"}
    with LocalCluster(n_workers=0, processes=False, **setup) as cluster, Client(cluster) as client:
        with monkeypatch.context() as patch:
            patch.setattr(remote, "_SECONDS_FOR_A_WORKER", 0.1)
            with pytest.raises(kl.InputError, match="has no workers"):
                kl.two_sample_test(x, y, kl.Linear(), executor=client, **options)
        cluster.adapt(minimum=0, maximum=1, interval="50ms")
        shared = kl.two_sample_test(x, y, kl.Linear(), executor=client, **options)
    assert shared.pvalue == kl.two_sample_test(x, y, kl.Linear(), **options).pvalue
