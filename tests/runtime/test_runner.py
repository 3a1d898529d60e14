"""Threads, executors, a Dask cluster, progress and Ctrl-C."""

import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from threadpoolctl import threadpool_info

import kernellearn as kl
from kernellearn.pairs import tiles
from kernellearn.runtime.runner import Runner

GAUSSIANS = kl.Bandwidths(kl.Gaussian())


@pytest.fixture
def samples(rng, monkeypatch):
    monkeypatch.setattr(tiles, "_JOB_NANOSECONDS", 1e6)
    return rng.normal(size=(1500, 3)), rng.normal(size=(2000, 3))


def assert_same(result, expected):
    assert result.pvalue == expected.pvalue
    assert result.statistic == pytest.approx(expected.statistic, rel=1e-12)
    assert np.array_equal(result.null_distribution, expected.null_distribution)


def process_pool(workers):
    return ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))


@pytest.mark.parametrize("pool", [ThreadPoolExecutor, process_pool])
def test_an_executor_gives_the_local_answer(pool, samples):
    with pool(2) as executor:
        for family in (None, GAUSSIANS, kl.Linear()):
            options = {"n_resamples": 99, "rng": 0}
            remote = kl.two_sample_test(*samples, family, executor=executor, **options)
            assert_same(remote, kl.two_sample_test(*samples, family, **options))


def test_shared_data_goes_to_a_worker_once_and_again_only_if_it_is_lost():
    from kernellearn.runtime import remote

    parcels = []

    class Counting(ThreadPoolExecutor):
        def submit(self, run, function, token, shared, job):
            parcels.append(shared is not None)
            return super().submit(run, function, token, shared, job)

    def forgetful(shared, job):
        if job == 17:
            remote._held.clear()
        return shared + job

    with Counting(1) as executor:
        runner = Runner(executor=executor)
        assert list(runner.map(forgetful, 100, range(10), "")) == list(range(100, 110))
        assert sum(parcels) == 1
        assert list(runner.map(forgetful, 100, range(20), "")) == list(range(100, 120))


def test_a_dask_cluster_gives_the_local_answer_also_when_a_worker_is_killed(samples, monkeypatch):
    from distributed import Client, LocalCluster

    test = partial(kl.two_sample_test, *samples, max_pairs=None, rng=0)
    expected = test()
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        assert_same(test(executor=client), expected)

        victim = next(iter(client.run(os.getpid).values()))
        submit, submitted = client.submit, []

        def submit_and_kill(*args, **keywords):
            submitted.append(submit(*args, **keywords))
            if len(submitted) == 10:
                os.kill(victim, signal.SIGKILL)
            return submitted[-1]

        monkeypatch.setattr(client, "submit", submit_and_kill)
        assert_same(test(executor=client), expected)
        assert len(submitted) > 20
        assert victim not in client.run(os.getpid).values()

        # The same cluster fits a model, and loses another worker while it does.
        x, y = samples[0][:300], np.sign(samples[0][:300]).sum(axis=1)
        local = kl.KernelRegressor(max_rank=40).fit(x, y)
        victim = next(iter(client.run(os.getpid).values()))
        submitted.clear()
        remote = kl.KernelRegressor(max_rank=40, executor=client).fit(x, y)
        np.testing.assert_allclose(remote.predict(samples[1]), local.predict(samples[1]), atol=1e-6)
        assert len(submitted) > 20
        assert victim not in client.run(os.getpid).values()


def test_ctrl_c_drops_the_jobs_that_have_not_started():
    started, threads = [], [pool["num_threads"] for pool in threadpool_info()]

    def job(_, number):
        started.append(number)
        if number == 3:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(0.01)

    with pytest.raises(KeyboardInterrupt):
        list(Runner(2).map(job, None, range(1000), ""))
    time.sleep(0.1)
    assert len(started) < 20
    assert [pool["num_threads"] for pool in threadpool_info()] == threads


@pytest.mark.parametrize(("progress", "shown"), [(True, True), (None, False), (False, False)])
def test_a_bar_shows_when_asked_for_and_not_in_a_pipe(progress, shown, samples, capsys):
    kl.mmd(samples[0][:600], samples[1][:600], kl.Gaussian(), progress=progress)
    assert ("pairs" in capsys.readouterr().err) == shown
