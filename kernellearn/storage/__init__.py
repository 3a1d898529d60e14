"""Files that outlive a release: `save`, `load`, and every migration of earlier objects.

files.py has the file, and records.py turns objects into plain records and back. A record can stand
only for a class of listed.py or a type of values.py.
"""

from kernellearn.storage.files import load, save

__all__ = ["load", "save"]
