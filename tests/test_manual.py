"""Every example, and every block of code in the README and the docs, runs."""

import re

import pytest

from tests import manual
from tests.manual import ROOT

PAGES = {page.name: page.read_text("utf-8") for page in manual.pages()}
TEXT = "".join(PAGES.values())


@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("*.py")), ids=lambda p: p.name)
def test_an_example_runs_and_reports(path, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    manual.run_example(path)
    assert capsys.readouterr().out.strip()


@pytest.mark.parametrize("name", [name for name, text in PAGES.items() if manual.blocks(text)])
def test_the_code_on_a_page_runs(name, tmp_path):
    manual.run_page(name, manual.blocks(PAGES[name]), tmp_path)


def test_every_page_is_in_the_navigation_and_in_the_readme():
    navigation = (ROOT / "zensical.toml").read_text("utf-8")
    for name in PAGES.keys() - {"README.md", "index.md"}:
        assert f'"{name}"' in navigation
        assert f"(docs/{name})" in PAGES["README.md"]


def test_every_example_and_benchmark_that_the_docs_name_exists():
    examples = re.findall(r"\bexamples/\w+\.py", TEXT)
    benchmarks = [f"benchmarks/{name}.py" for name in re.findall(r"\bbenchmarks\.(\w+)", TEXT)]
    assert examples
    assert benchmarks
    assert [path for path in examples + benchmarks if not (ROOT / path).exists()] == []


def test_every_test_that_the_docs_name_exists():
    """The docs give the start of a name, as `pytest -k` takes it."""
    source = "".join(path.read_text("utf-8") for path in (ROOT / "tests").rglob("*.py"))
    named = set(re.findall(r"\btest_\w+\b(?!\.py)", TEXT))
    assert named
    assert [name for name in named if f"def {name}" not in source] == []
