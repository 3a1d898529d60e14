"""What importing the package costs, and what it exports."""

import graphlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import grimp
import pytest

import kernellearn as kl

HEAVY = ["cvxpy", "matplotlib", "networkx", "numba", "pandas", "scipy", "sklearn"]


def output_of(code, **options):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


def test_importing_loads_nothing_heavy_and_a_small_test_compiles_nothing():
    code = f"""
import sys, numpy as np, kernellearn as kl
print([name for name in {HEAVY} if name in sys.modules])
x, y = np.random.default_rng(0).normal(size=(2, 100, 10))
kl.two_sample_test(x, y), kl.two_sample_test(x, y, method="sup")
print("numba" in sys.modules)
"""
    assert output_of(code).split() == ["[]", "False"]


def test_compiled_code_works_where_no_cache_can_be_written(tmp_path):
    package = tmp_path / "kernellearn"
    shutil.copytree(Path(kl.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    # A file in a folder's place stops even root from writing there.
    blocked = package / "pairs" / "__pycache__"
    blocked.touch()
    environment = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    environment.update(HOME=str(blocked), XDG_CACHE_HOME=str(blocked), LOCALAPPDATA=str(blocked))
    code = """
import numpy as np
from kernellearn.pairs import loops
print(loops.separations(np.zeros((1, 2)), np.ones((1, 2)), np.ones(2), True)[0, 0], loops.__file__)
"""
    value, path = output_of(code, cwd=tmp_path, env=environment).split(maxsplit=1)
    assert (value, Path(path.strip()).parent.parent) == ("2.0", package)
    assert not list(tmp_path.rglob("*.nbi"))


def test_every_exported_name_exists_and_is_in_the_manual():
    reference = (Path(__file__).parent.parent / "docs" / "api.md").read_text("utf-8")
    for name in kl.__all__:
        assert getattr(kl, name).__doc__
        assert f"::: kernellearn.{name}" in reference
    assert set(kl.__all__) < set(dir(kl))
    with pytest.raises(AttributeError, match="gaussian"):
        kl.gaussian  # noqa: B018


def test_no_two_modules_import_each_other():
    """Imports inside functions and under TYPE_CHECKING count too."""
    graph = grimp.build_graph("kernellearn", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(imports) > 100
    graphlib.TopologicalSorter(imports).prepare()  # raises on a cycle of any length, and names it
