"""Finds the blocks of code in a manual, and runs them as a reader would."""

import contextlib
import re
import runpy
import shlex
import sys
from pathlib import Path
from unittest import mock

import matplotlib.pyplot as plt

from kernellearn import cli

ROOT = Path(__file__).parent.parent


def pages(root=ROOT):
    return [root / "README.md", *sorted((root / "docs").glob("*.md"))]


def blocks(text):
    """Each block's language and code."""
    found = re.findall(r"^```(\w+)\n(.*?)^```$", text, re.M | re.S)
    return [block for block in found if block[0] in ("python", "sh", "bash", "console")]


def shell_commands(language, code):
    """Each command of a block, with the exit code that the page gives it, or None.

    A script gives the code in a comment, such as `# exit code 1`. A console session may instead
    show the verdict, on the line after the command.
    """
    lines = code.replace("\\\n", "").splitlines()
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        stated = re.search(r"# exit code (\d)", line)
        if language in ("sh", "bash"):
            yield line, stated and int(stated[1])
        elif language == "console" and line.startswith("$ "):
            yield line[2:], int(stated[1] if stated else following.startswith("Different"))


def run_example(path):
    with mock.patch.object(sys, "argv", [str(path), "--quick"]):
        runpy.run_path(str(path), run_name="__main__")
    plt.close("all")


def run_page(name, page_blocks, folder):
    """Python runs as written, and so does the command. Other shell lines are passed over."""
    namespace = {"__name__": "__main__"}
    with contextlib.chdir(folder):
        for language, code in page_blocks:
            if language == "python":
                exec(compile(code, name, "exec"), namespace)
            for line, exit_code in shell_commands(language, code):
                words = shlex.split(line, comments=True)
                if words and words[-1].startswith("examples/write_"):
                    run_example(ROOT / words[-1])
                elif words and words[0].endswith("kernellearn"):
                    assert cli.main(words[1:]) == exit_code, line
    plt.close("all")
