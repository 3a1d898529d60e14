"""Files that outlive a release: `load`, and every migration of an earlier release's objects."""

from kernellearn.storage.files import load

__all__ = ["load"]
