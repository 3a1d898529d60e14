"""The default number of threads, and the limit on BLAS."""

import os
import subprocess
import sys

import pytest
import scipy.linalg  # noqa: F401
from threadpoolctl import threadpool_info, threadpool_limits

from kernellearn.runtime import threads
from kernellearn.runtime.runner import Runner
from kernellearn.runtime.threads import serial_blas


def blas_threads():
    pools = [pool for pool in threadpool_info() if pool.get("threading_layer") != "disabled"]
    return {pool["num_threads"] for pool in pools if pool["user_api"] == "blas"}


@pytest.fixture
def four_threads(monkeypatch):
    monkeypatch.setattr(threads, "available_cores", lambda: 8)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    with threadpool_limits(4):
        if blas_threads() != {4}:
            pytest.skip("threadpoolctl cannot control this BLAS.")
        yield


@pytest.mark.parametrize(("asked", "workers"), [("3", 3), ("2,1", 2), ("64", 4), ("", 4), ("0", 4)])
def test_the_default_follows_omp_num_threads(asked, workers, four_threads, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    assert Runner().workers == workers
    assert Runner(n_jobs=6).workers == 6


def test_the_default_follows_the_callers_limit_but_not_our_own(four_threads):
    with threadpool_limits(2, user_api="blas"):
        assert Runner().workers == 2
    with serial_blas(), serial_blas():
        assert (blas_threads(), Runner().workers) == ({1}, 4)
    with serial_blas(False):
        assert blas_threads() == {4}


def test_blas_is_restored_with_the_last_result(four_threads):
    results = Runner(2, False).map(lambda *_: blas_threads(), None, range(3), "jobs")
    assert [next(results) for _ in range(3)] == [{1}] * 3
    assert blas_threads() == {4}


def test_a_late_blas_is_limited_and_overlapping_callers_restore_it():
    code = """
import threading
from threadpoolctl import threadpool_info
from kernellearn.runtime.threads import default_threads, serial_blas
counts = lambda: [pool["num_threads"] for pool in threadpool_info()]
default_threads()
before = counts()
with serial_blas():
    import scipy.linalg
    assert set(counts()) <= {1}, counts()
assert set(counts()) == set(before), counts()

entered, left = threading.Event(), threading.Event()
def outlast():
    with serial_blas():
        entered.set()
        left.wait(10)
other = threading.Thread(target=outlast)
with serial_blas():
    other.start()
    entered.wait(10)
left.set()
other.join()
assert set(counts()) == set(before), counts()
"""
    environment = {name: value for name, value in os.environ.items() if "THREADS" not in name}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
