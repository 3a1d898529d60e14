import os
import stat

import pytest

import kernellearn as kl
from kernellearn.runtime.output import replacing


def write(path, content, error=None):
    with replacing(path) as file:
        file.write(content)
        if error:
            raise error


@pytest.mark.parametrize(
    ("error", "seen"),
    [(OSError(28, "No space left"), kl.InputError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_failure_leaves_the_earlier_file_and_nothing_else(tmp_path, error, seen):
    write(tmp_path / "report", b"earlier")
    with pytest.raises(seen):
        write(tmp_path / "report", b"half", error)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"earlier"]


@pytest.mark.skipif(os.name != "posix", reason="Links, modes and pipes differ on Windows.")
def test_links_permissions_and_pipes_stay(tmp_path):
    private, link, pipe = tmp_path / "private", tmp_path / "link", tmp_path / "pipe"
    private.touch(0o600)
    link.symlink_to(private)
    write(link, b"new")
    assert link.is_symlink()
    assert (private.read_bytes(), stat.S_IMODE(private.stat().st_mode)) == (b"new", 0o600)

    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write(pipe, b"through")
        assert reader.read() == b"through"


def test_a_folder_that_does_not_exist_is_named(tmp_path):
    with pytest.raises(kl.InputError, match="report cannot be written: No such"):
        write(tmp_path / "gone" / "report", b"")
