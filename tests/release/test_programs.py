"""A program that follows the manual of release d380723 keeps working, but for changes.py.

A later release may add names, optional arguments and fields. record.py wrote the stored files.
"""

import json
import re
import typing
from pathlib import Path

import pytest

import kernellearn as kl
from tests import manual
from tests.release import interface
from tests.release.changes import EDITS, EXCUSED

HERE = Path(__file__).parent
INTERFACE, RETURNED, COMMAND = (
    json.loads((HERE / f"{name}.json").read_text("utf-8"))
    for name in ("interface", "returned", "command")
)


def pages_to_run():
    """The release's pages, each up to the last of its blocks that today's manual does not run."""
    text = (HERE / "manual.txt").read_text("utf-8")
    for edit in EDITS:
        assert edit.old in text
        text = text.replace(edit.old, edit.new)
    today = {block for page in manual.pages() for block in manual.blocks(page.read_text("utf-8"))}
    for name, page in re.findall(r"^# (\w+\.md)$(.*?)(?=^# \w+\.md$|\Z)", text, re.M | re.S):
        blocks = manual.blocks(page)
        while blocks and blocks[-1] in today:
            blocks.pop()
        if blocks:
            yield pytest.param(name, blocks, id=name)


@pytest.mark.parametrize(("name", "blocks"), list(pages_to_run()))
def test_the_code_of_the_release_runs(name, blocks, tmp_path):
    manual.run_page(name, blocks, tmp_path)


def test_the_changelog_lists_every_exception():
    changelog = " ".join((manual.ROOT / "CHANGELOG.md").read_text("utf-8").split())
    quoted = [*EXCUSED.values(), *(edit.changelog for edit in EDITS)]
    assert [words for words in quoted if not words or words not in changelog] == []


def assert_accepts_the_same_calls(found, stored, where):
    positional = [p[:2] for p in stored if p[1] != "KEYWORD_ONLY"]
    assert [p[:2] for p in found[: len(positional)]] == positional, where
    defaults = {name: default for name, _, default in found}
    for name, _, default in stored:
        today = defaults.pop(name, "gone")
        still_fits = today == default or (default is None and today != "gone")
        assert still_fits or f"{where}.{name}" in EXCUSED, f"{where}.{name}"
    required = [p[0] for p in found if p[0] in defaults and p[2] is None and "VAR" not in p[1]]
    assert required == [], where


@pytest.mark.parametrize("path", INTERFACE)
def test_a_public_name_keeps_its_signature_and_members(path):
    stored, name = INTERFACE[path], path.rsplit(".", 1)[1]
    members = [m for m in stored.get("members", ()) if f"{name}.{m}" not in EXCUSED]
    found = interface.describe(path, members, "parameters" in stored)
    assert set(found.get("bases", ())) >= set(stored.get("bases", ()))
    assert_accepts_the_same_calls(found.get("parameters", []), stored.get("parameters", []), name)
    for member in members:
        calls = found["members"][member], stored["members"][member]
        assert_accepts_the_same_calls(*calls, f"{name}.{member}")


def test_a_star_import_gives_the_same_names():
    names = {path.split(".")[1] for path in INTERFACE if path.count(".") == 1}
    assert names <= set(kl.__all__)


@pytest.mark.parametrize("path", RETURNED)
def test_a_returned_object_keeps_its_fields(path):
    returned = typing.get_type_hints(interface.resolve(path))["return"]
    assert set(interface.field_names(returned)) >= set(RETURNED[path])


def test_the_command_keeps_its_flags_and_its_json_fields():
    assert set(COMMAND["flags"]) - {*interface.command_flags(), *EXCUSED} == set()
    today = interface.json_fields()
    # A list that was empty may have records in it now.
    assert [old for old in COMMAND["json"] if not any(new.startswith(old) for new in today)] == []


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("a.csv b.csv --alpha 0.05 --seed 3 --max-pairs all --jobs 1", 1),
        ("a.csv b.csv --separator , --decimal . --encoding utf-8 --header yes --missing NIL", 1),
        ("a.csv b.csv --no-header --skip 1", 1),
        ("a.csv b.csv --min-auc 0.999", 0),
        ("a.csv b.csv --ignore size", 0),
        ("a.csv b.csv --only noise colour", 0),
        ("both.csv --by side --values q p --groups unit", 1),
        ("both.csv --by side --strata colour --ignore unit", 1),
        ("a.csv absent.csv", 2),
        ("a.csv", 2),
        ("a.csv b.csv --unknown", 2),
    ],
)
def test_the_command_keeps_its_exit_codes(arguments, code):
    assert interface.command(f"compare {arguments} --resamples 99")[0] == code
