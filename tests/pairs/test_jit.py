"""The notice that explains a wait for the compiler."""

import io

import numba
import pytest

from kernellearn.pairs import jit


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def written(monkeypatch, tmp_path):
    """What calling a function newly compiled as part of `module` writes to this standard error."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def call(stream, module="kernellearn.pairs.loops", kind=int, compiler=jit.compiled, due=True):
        def double(value):
            return 2 * value

        double.__module__ = module
        monkeypatch.setattr("sys.stderr", stream)
        if due:
            monkeypatch.setattr(jit._notice, "is_due", True)
        assert compiler(double)(kind(2)) == 4
        return stream and stream.getvalue()

    return call


def test_a_terminal_is_told_once_and_not_when_the_code_was_saved(written):
    assert "this happens once" in written(Terminal())
    assert written(Terminal(), kind=float, due=False) == ""
    assert written(Terminal()) == ""


def test_a_terminal_is_told_how_to_have_the_code_saved(written):
    assert "set NUMBA_CACHE_DIR" in written(Terminal(), compiler=numba.njit)


def test_nothing_is_said_to_a_file_or_of_a_callers_functions(written):
    assert written(io.StringIO(), compiler=numba.njit) == ""
    assert written(None, compiler=numba.njit) is None
    assert written(Terminal(), module="script", compiler=numba.njit) == ""
