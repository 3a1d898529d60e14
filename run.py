"""Set up an environment in .venv, if there is none yet, and run something in it.

python3 run.py quickstart    run examples/quickstart.py
python3 run.py tests [...]   run the tests; further arguments go to pytest
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# Each task's extra, and its arguments to Python.
TASKS = {
    "quickstart": ("plot", ["examples/quickstart.py"]),
    "tests": ("test", ["-m", "pytest", "-q", "-n", "auto", "--maxprocesses", "4"]),
}


def main():
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    extra, arguments = TASKS[sys.argv[1]]
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    print(f"Installing kernellearn[{extra}] into {ENVIRONMENT} ...", flush=True)
    install = ["-m", "pip", "install", "--quiet", "--editable", f".[{extra}]"]
    if sys.argv[1] == "tests":  # they run in one process for each core
        os.environ.setdefault("OMP_NUM_THREADS", "1")
    for command in (install, [*arguments, *sys.argv[2:]]):
        if status := subprocess.call([PYTHON, *command], cwd=ROOT):
            sys.exit(status)


if __name__ == "__main__":
    main()
