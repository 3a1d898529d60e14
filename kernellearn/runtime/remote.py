"""Sends jobs to a caller's executor, and what they share to each worker once."""

import uuid
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from kernellearn.errors import InputError

_SECONDS_FOR_A_WORKER = 60

# In a worker process: the shared data of the latest call, under that call's token.
_held: dict[str, Any] = {}


@dataclass
class _Parcel:
    """A wrapper that keeps Dask from reading tuples and lists in `content` as tasks of its own."""

    content: Any


def count_workers(executor: Any) -> int:
    """How many jobs `executor` runs at once; 0 if it does not say."""
    if _is_dask(executor):
        return int(sum(executor.nthreads().values()))
    return int(getattr(executor, "_max_workers", 0))


def in_order(
    submit: Callable[[int], Any],
    count: int,
    ahead: int,
    collect: Callable[[int, Any], Any] = lambda _, future: future.result(),
) -> Iterator[Any]:
    """The results of `count` jobs, of which only a few are submitted `ahead` of the one awaited."""
    futures = map(submit, range(count))
    running = deque(islice(futures, ahead))
    try:
        for at in range(count):
            running.extend(islice(futures, 1))
            yield collect(at, running.popleft())
    finally:
        for future in running:
            future.cancel()


def map_jobs(
    executor: Any, workers: int, function: Callable[..., Any], shared: Any, jobs: Sequence[Any]
) -> Iterator[Any]:
    """`function(shared, job)` for each job, in order."""
    channel = (_DaskChannel if _is_dask(executor) else _PoolChannel)(executor, function, shared)
    try:
        yield from in_order(
            lambda at: channel.submit(jobs[at], with_shared=at < workers),
            len(jobs),
            2 * workers,
            lambda at, future: channel.collect(jobs[at], future),
        )
    finally:
        # If the workers are threads, they have left the shared data in this very process.
        _held.clear()


def _is_dask(executor: Any) -> bool:
    return hasattr(executor, "scatter")


class _PoolChannel:
    """Sends jobs to a plain executor, which cannot address its workers one by one.

    The first jobs carry the shared data, and each worker keeps what it gets. A worker that has none
    answers None, and the job is then sent again with the data.
    """

    def __init__(self, executor: Any, function: Callable[..., Any], shared: Any) -> None:
        self.executor, self.function, self.shared = executor, function, _Parcel(shared)
        self.token = uuid.uuid4().hex

    def submit(self, job: Any, *, with_shared: bool) -> Any:
        shared = self.shared if with_shared else None
        return self.executor.submit(_run_held, self.function, self.token, shared, job)

    def collect(self, job: Any, future: Any) -> Any:
        return (future.result() or self.submit(job, with_shared=True).result()).content


def _run_held(
    function: Callable[..., Any], token: str, shared: _Parcel | None, job: Any
) -> _Parcel | None:
    if shared is not None:
        _held.clear()
        _held[token] = shared
    parcel = shared or _held.get(token)
    return parcel and _Parcel(function(parcel.content, job))


class _DaskChannel:
    """Dask copies the data to every worker, and reruns the jobs of a worker that dies."""

    def __init__(self, client: Any, function: Callable[..., Any], shared: Any) -> None:
        self.client, self.function, self.shared = client, function, _Parcel(shared)
        self._scatter()

    def _scatter(self) -> None:
        if not count_workers(self.client):
            self._start_a_worker()
        self.scattered = self.client.scatter(self.shared, broadcast=True, hash=False)

    def _start_a_worker(self) -> None:
        """Data can only be sent to a worker, and an adaptive cluster starts one only for a task."""
        # Holding the task's result also keeps the cluster from retiring that worker at once.
        self.first_task = self.client.submit(bool, pure=False)
        try:
            self.first_task.result(timeout=_SECONDS_FOR_A_WORKER)
        except TimeoutError:
            self.first_task.cancel()
            raise InputError(
                f"The Dask cluster has no workers, and none came in {_SECONDS_FOR_A_WORKER} "
                "seconds. Start some with cluster.scale(n) and, if they are slow to come, call "
                "client.wait_for_workers(1) first."
            ) from None

    def submit(self, job: Any, *, with_shared: bool = False) -> Any:
        return self.client.submit(_run, self.function, self.scattered, _Parcel(job), pure=False)

    def collect(self, job: Any, future: Any) -> Any:
        try:
            return future.result()
        except Exception:
            if not future.cancelled():
                raise
        # The scheduler drops spare copies, so the last one may have died with its worker.
        if self.scattered.status != "finished":
            self._scatter()
        return self.submit(job).result()


def _run(function: Callable[..., Any], shared: _Parcel, job: _Parcel) -> Any:
    return function(shared.content, job.content)
