"""`python -m kernellearn` is the `kernellearn` command."""

import sys

from kernellearn.cli import main

if __name__ == "__main__":
    sys.exit(main())
