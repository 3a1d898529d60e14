"""The memory budget: how much may be asked for, and the refusal of work that needs more."""

import math

import proclimits
import psutil

from kernellearn.errors import InputError

DENSE_LIMIT = 8e9
"""Solvers that factor whole Gram matrices many times get this much. More would take hours."""


def available_bytes() -> float:
    """What is left of the machine's memory, of a container's or job's quota, or of `ulimit -v`."""
    left, process = [psutil.virtual_memory().available], psutil.Process()
    if (quota := proclimits.get_memory_budget()) is not None:
        left.append(quota.available)
    if psutil.LINUX and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        left.append(cap - process.memory_info().vms)
    return float(min(left))


def require_memory(needed: float, task: str, remedy: str, limit: float = math.inf) -> None:
    """Refuse a `task` that needs more bytes than are available, or than its own `limit`."""
    if needed > (allowed := min(available_bytes(), limit)):
        raise InputError(
            f"{task} needs at least {needed / 1e9:,.1f} GB of memory, and can have "
            f"{allowed / 1e9:,.1f} GB. {remedy}"
        )
