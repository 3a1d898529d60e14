"""How many threads there may be: our own, and those of BLAS."""

import math
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, lru_cache
from typing import Any

import proclimits
from threadpoolctl import ThreadpoolController

# The quota is read from several files, which is too slow to repeat for every job.
_core_quota = cache(proclimits.get_cpu_limit)

_UNTHREADED = ("disabled", "sequential")

_lock = threading.RLock()
# For each `serial_blas` that is in force: the default number of threads before it.
_defaults: list[int] = []


def available_cores() -> int:
    """The cores that this process may run on, or fewer if a container's or job's quota says so."""
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    return min(cores, math.ceil(_core_quota() or cores))


def default_threads() -> int:
    """`available_cores`, or fewer if OMP_NUM_THREADS or a limit set by threadpoolctl says so."""
    with _lock:
        if before := _defaults[:1]:
            return before[0]
        pools = _pools(len(sys.modules)).info()
    # A library that was built without threads says nothing of what the user wants.
    counts = [p["num_threads"] for p in pools if p.get("threading_layer") not in _UNTHREADED]
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(filter(None, [available_cores(), *counts, asked.isdecimal() and int(asked)]))


@contextmanager
def serial_blas(wanted: bool = True) -> Iterator[None]:
    """Keep every BLAS in the process to one thread, if that is `wanted`."""
    if not wanted:
        yield
        return
    # SciPy brings a BLAS of its own, which can be limited only once it is loaded.
    import scipy.linalg  # noqa: F401

    with ExitStack() as undo:
        with _lock:
            _defaults.append(default_threads())
            undo.callback(_defaults.pop)
            # A library that is on one thread already may be so for another caller's sake. That
            # caller lifts the limit, which we would otherwise put back for good.
            pools = _pools(len(sys.modules)).select(user_api="blas")
            threaded = [pool["filepath"] for pool in pools.info() if pool["num_threads"] != 1]
            undo.enter_context(pools.select(filepath=threaded).limit(limits=1))
        yield


@lru_cache(maxsize=1)
def _pools(modules: int) -> Any:
    """The loaded libraries. Finding them is slow, so it is done anew only after an import."""
    return ThreadpoolController()
