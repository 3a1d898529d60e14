"""The Dask cluster that --scheduler names."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kernellearn.errors import InputError

_SECONDS_TO_CONNECT = 10


@contextmanager
def connected(address: str | None) -> Iterator[Any]:
    """A Dask client for the scheduler at `address`, or None without one."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs the dask extra: pip install '.[dask]' in a clone."
        ) from None
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"--scheduler {address} cannot be reached ({error}). Give the address that `dask "
            "scheduler` prints."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_SECONDS_TO_CONNECT)
        except TimeoutError:
            raise InputError(
                f"--scheduler {address} has no workers. Start one with `dask worker {address}`."
            ) from None
        yield client
