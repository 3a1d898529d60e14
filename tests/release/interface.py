"""Describes the public interface as plain data, so that two releases can be compared."""

import contextlib
import dataclasses
import inspect
import io
import json
import pkgutil
import re
import tempfile

import numpy as np
import pandas as pd

from kernellearn import cli
from tests.release.cases import AFTER, BEFORE


def resolve(path):
    """What `from module import name` gives, for the path "module.name"."""
    return pkgutil.resolve_name(":".join(path.rsplit(".", 1)))


def parameters(function):
    """Each parameter's name, kind and default."""
    return [
        [p.name, p.kind.name, None if p.default is p.empty else repr(p.default)]
        for p in inspect.signature(function).parameters.values()
    ]


def describe(path, members, constructed):
    """The signature, the given `members` and the base classes of what `path` imports.

    Only a class that users construct themselves has its constructor described.
    """
    thing = resolve(path)
    if not inspect.isclass(thing):
        return {"parameters": parameters(thing)} if callable(thing) else {}
    if issubclass(thing, Exception):
        return {"bases": [base.__name__ for base in thing.__mro__]}
    return {
        **({"parameters": parameters(thing)} if constructed else {}),
        "members": {name: member(thing, name) for name in members},
    }


def field_names(cls):
    if dataclasses.is_dataclass(cls):
        return [field.name for field in dataclasses.fields(cls)]
    return list(getattr(cls, "_fields", ()))


def member(cls, name):
    """A method's parameters, or an empty list for a field or a property."""
    if name in field_names(cls):
        return []
    found = getattr(cls, name)
    return parameters(found) if inspect.isfunction(found) else []


def command(line):
    """The exit code and output of the command, run in a folder of small tables."""
    both = pd.concat([BEFORE.assign(side="p"), AFTER.assign(side="q")])
    both = both.assign(unit=np.arange(80) // 2, third=list("uvwu") * 20)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, table in {"a.csv": BEFORE, "b.csv": AFTER, "both.csv": both}.items():
            table.to_csv(name, index=False)
        with contextlib.redirect_stdout(io.StringIO()) as output:
            try:
                return cli.main(line.split()), output.getvalue()
            except SystemExit as stop:
                return stop.code, output.getvalue()


def command_flags():
    text = command("--help")[1] + command("compare --help")[1]
    return sorted(set(re.findall(r"--[a-z][a-z-]*[a-z]", text)))


def json_fields():
    """The fields of the command's JSON, for two samples and for three, as paths like "a.b"."""

    def paths(value, path):
        if isinstance(value, list):
            return {found for item in value for found in paths(item, path)} or {path}
        if isinstance(value, dict) and not path.endswith("cells"):
            return {found for key, item in value.items() for found in paths(item, f"{path}.{key}")}
        return {path}

    lines = {"two": "a.csv b.csv --ignore noise", "many": "both.csv --by third --only size"}
    outputs = {
        name: json.loads(command(f"compare {line} --json --resamples 99")[1])
        for name, line in lines.items()
    }
    return sorted(paths(outputs, ""))
