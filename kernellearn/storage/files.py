"""Opening a stored kernel, family or fitted estimator."""

import os
from typing import Any

from kernellearn.errors import InputError
from kernellearn.storage.pickles import unpickle


def load(path: str | os.PathLike[str], allow_pickle: bool = False) -> Any:
    """The kernel, family or fitted estimator that a file holds.

    Args:
        path: The file.
        allow_pickle: Open a pickle, also one that an earlier release made. A pickle can run any
            code, so allow it only for a file that you trust.
    """
    if not allow_pickle:
        raise InputError(f"{path} may run code. If you trust it, pass allow_pickle=True.")
    with open(path, "rb") as file:
        return unpickle(file)
