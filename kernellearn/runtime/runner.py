"""Runs short jobs on threads or on a caller's executor, with a progress bar."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar, cast

from kernellearn import arguments
from kernellearn.errors import InputError
from kernellearn.runtime import remote
from kernellearn.runtime.threads import available_cores, default_threads, serial_blas

T = TypeVar("T")

_QUIET_SECONDS = 2


@dataclass(frozen=True)
class Runner:
    """Where work runs. Jobs last well under a second each, so that Ctrl-C gets through.

    Attributes:
        jobs_ahead: How many jobs threads may start beyond the one that is awaited. By default they
            are few, since their results wait in memory.
    """

    n_jobs: int | None = None
    progress: bool | None = None
    executor: Any = None
    jobs_ahead: int | None = None

    def __post_init__(self) -> None:
        if self.n_jobs not in (None, -1):
            arguments.integer("n_jobs", self.n_jobs)
        if self.progress not in (None, True, False):
            raise InputError(f"progress must be None, True or False, got {self.progress!r}.")
        if self.executor is not None and not hasattr(self.executor, "submit"):
            raise InputError(
                "executor must be a concurrent.futures.Executor or a Dask client, "
                f"got {self.executor!r}."
            )

    @property
    def workers(self) -> int:
        """How many jobs run at once."""
        if self.executor is not None and (count := remote.count_workers(self.executor)):
            return count
        if self.n_jobs is not None and self.n_jobs > 0:
            return int(self.n_jobs)
        return available_cores() if self.n_jobs == -1 else default_threads()

    def local(self) -> "Runner":
        """This runner without its executor, for work that is not worth sending away."""
        return Runner(self.n_jobs, self.progress)

    def map(
        self, function: Callable[[Any, Any], T], shared: Any, jobs: Sequence[Any], label: str
    ) -> Iterator[T]:
        """`function(shared, job)` for each job, in order, so that sums round the same way."""
        results: Iterator[T]
        if self.executor is not None:
            results = remote.map_jobs(self.executor, self.workers, function, shared, jobs)
        elif len(jobs) < 2 or self.workers == 1:
            results = (function(shared, job) for job in jobs)
        else:
            results = _on_threads(self.workers, self.jobs_ahead, function, shared, jobs)
        return self.track(results, label, len(jobs))

    def track(
        self,
        steps: Iterable[T],
        label: str,
        total: int | None = None,
        note: Callable[[], str] | None = None,
    ) -> Iterator[T]:
        """`steps`, with a progress bar if one is wanted. It shows `note()` after each step."""
        total = len(steps) if isinstance(steps, Sized) else total
        # Under pythonw, and in some services, there is no standard error to draw a bar on.
        nowhere = sys.stderr is None or getattr(sys.stderr, "closed", False)
        if nowhere or self.progress is False or (self.progress is None and total == 1):
            return iter(steps)
        from tqdm.auto import tqdm

        # To tqdm, `disable=None` means: only on a terminal or in a notebook.
        asked = {"disable": False} if self.progress else {"disable": None, "delay": _QUIET_SECONDS}
        bar = tqdm(steps, desc=label, total=total, leave=False, **asked)
        return iter(cast(Iterable[T], bar)) if note is None else _noted(bar, note)


def _on_threads(
    workers: int,
    ahead: int | None,
    function: Callable[[Any, Any], T],
    shared: Any,
    jobs: Sequence[Any],
) -> Iterator[T]:
    # Some libraries are limited for each thread, and others only for the whole process.
    serial, pool = serial_blas()(function), ThreadPoolExecutor(workers)
    results = remote.in_order(
        lambda at: pool.submit(serial, shared, jobs[at]), len(jobs), ahead or 2 * workers
    )
    try:
        with serial_blas():
            yield from islice(results, len(jobs) - 1)
            last = next(results)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    # The limit is lifted first, since a caller need not ask for more after the last result.
    yield last


def _noted(bar: Any, note: Callable[[], str]) -> Iterator[Any]:
    for step in bar:
        yield step
        bar.set_postfix_str(note(), refresh=False)
