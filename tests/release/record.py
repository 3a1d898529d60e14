"""Writes the files that the tests in this folder compare with. It is run once, by the release.

mkdir -p build/release && git archive d380723 kernellearn docs README.md | tar -x -C build/release
PYTHONPATH=build/release:. python -P -m tests.release.record d380723
"""

import json
import lzma
import pickle
import pkgutil
import re
import sys
import typing
from pathlib import Path

import numpy as np

import kernellearn as kl
from tests import manual
from tests.release import cases, interface

HERE = Path(__file__).parent
RELEASE = Path(kl.__file__).parent.parent


def plain(value):
    """`value` as JSON holds it."""
    return json.loads(json.dumps(value, default=lambda array: np.asarray(array).tolist()))


def public_interface():
    """Every exported name, and all that the release's docs/api.md and examples show."""
    reference = (RELEASE / "docs/api.md").read_text("utf-8")
    entries = re.findall(r"^::: (\S+)(?:\n +options:\n +members: \[(.*)\])?", reference, re.M)
    documented = {path: re.findall(r"\w+", members) for path, members in entries}
    packages = [
        f"kernellearn{room}" for room in ("", ".graphs", ".objectives", ".theory", ".report")
    ]
    exported = [f"{p}.{name}" for p in packages for name in pkgutil.resolve_name(p).__all__]
    shown = ["kernellearn.plots.panels", "kernellearn.cli.main"]
    methods = ("fit", "predict", "predict_proba", "decision_function", "transform", "repair")
    described = {}
    for path in sorted({*exported, *documented, *shown}):
        thing = interface.resolve(path)
        members = documented.get(path, [])
        if isinstance(thing, type) and thing.__name__ != "Sample":
            members = members + public_fields(thing) + [m for m in methods if hasattr(thing, m)]
        is_returned = path.endswith(("Result", "Comparison", "Interval", "Embedding"))
        constructed = (path in exported and not is_returned) or path.endswith("Selection")
        described[path] = interface.describe(path, members, constructed)
    return described


def public_fields(cls):
    return [name for name in interface.field_names(cls) if name[0] != "_" and name != "runner"]


def returned_fields():
    """The fields of the results that are public only as a function's return value."""
    paths = [f"kernellearn.theory.{name}" for name in kl.theory.__all__]
    returned = {
        path: typing.get_type_hints(interface.resolve(path))["return"]
        for path in [*paths, "kernellearn.graphs.read_tu"]
    }
    return {path: public_fields(cls) for path, cls in returned.items() if cls is not float}


def write(name, entries):
    """Write one entry a line, so that a change shows in a diff."""
    lines = [f"{json.dumps(key)}: {json.dumps(plain(value))}" for key, value in entries.items()]
    (HERE / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


def write_manual():
    """The blocks of code on each page, under the page's name."""
    parts = []
    for page in manual.pages(RELEASE):
        if blocks := manual.blocks(page.read_text("utf-8")):
            parts += [f"# {page.name}\n", *(f"```{kind}\n{code}```\n" for kind, code in blocks)]
    (HERE / "manual.txt").write_text("\n".join(parts), "utf-8")


def write_pickles(commit):
    objects = cases.stored_objects()
    # A model works out its importances when they are first read. This one is stored with them.
    assert objects["model: classifier, table"].feature_importances_.any()
    pickles = {name: pickle.dumps(thing, protocol=5) for name, thing in objects.items()}
    (HERE / f"{commit}.pickles.xz").write_bytes(lzma.compress(pickle.dumps(pickles, protocol=5)))
    write(commit, {name: cases.use(name, thing) for name, thing in objects.items()})


if __name__ == "__main__":
    write("interface", public_interface())
    write("returned", returned_fields())
    write("command", {"flags": interface.command_flags(), "json": interface.json_fields()})
    write_manual()
    write_pickles(sys.argv[1])
