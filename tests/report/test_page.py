import base64
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import kernellearn as kl
from kernellearn.report import as_html
from kernellearn.tables.result import Record

HOSTILE = "<script>document.title='run'</script>\x1b[2J$\\x{$"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.fixture(scope="module")
def result():
    rng = np.random.default_rng(0)
    x, y = (pd.DataFrame(rng.normal(size=(40, 18))).add_prefix("v") for _ in range(2))
    x[HOSTILE], y[HOSTILE] = ["<b>", "<b>", "<i>", None] * 10, "<u>"
    y["v3"] += 2
    y["<img src=x>"] = 1
    return kl.compare(x, y, n_resamples=99)


@pytest.fixture(scope="module")
def page(result):
    return as_html(result)


def pictures(page):
    return [base64.b64decode(code).decode() for code in re.findall(r'base64,([^"]+)', page)]


def test_the_page_holds_everything_itself(result, page):
    assert set(re.findall(r'(?:src|href)="([a-z]*)', page)) == {"data"}
    assert "<h1>Different</h1>" in page
    assert page.count('<tr class="marked">') == 2 + len(result.subsets)
    assert "<summary>4 more</summary>" in page


def test_only_what_differs_is_drawn(page):
    *columns, volcano = pictures(page)
    categories, numbers = sorted(columns, key=lambda svg: ">v3</text>" in svg)
    assert ">v3</text>" in volcano
    assert ">&lt;u&gt;</text>" in categories
    assert ">v3</text>" in numbers
    assert not pictures(as_html(kl.compare([1.5, 2.5, 3.5] * 5, [1.5, 2.5, 3.5] * 5)))


def test_a_difference_without_a_place_is_shown_by_the_test(result):
    columns = [Record(column, pvalue=0.5) for column in result.columns]
    drawn = pictures(as_html(replace(result, columns=columns)))
    titles = [
        "Witness",
        "Null distribution: p = 0.01",
        "MMD by bandwidth",
        "Columns with q at most 0.05",
    ]
    assert all(f">{title}</text>" in svg for title, svg in zip(titles, drawn, strict=True))


def test_legends_and_ticks_cover_nothing(result):
    figure = result.plot(window=False)
    figure.draw_without_rendering()
    for ax in figure.axes:
        legend = ax.get_legend().get_window_extent()
        assert ax.bbox.y1 - 1 <= legend.y0 < legend.y1 <= ax.title.get_window_extent().y0 + 1
        labels = [label for label in ax.get_xticklabels(which="both") if label.get_text()]
        boxes = [label.get_window_extent() for label in labels]
        assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_names_stay_text(result, page):
    assert not re.search("<script|<b>|<u>|<img src=x|\x1b", page)
    assert "&lt;script&gt;" in page
    assert "\x1b" not in str(result)
    assert HOSTILE in [column.name for column in result.columns]


def test_without_matplotlib_the_page_says_what_it_lacks(result, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    assert ".[plot]" in as_html(result)


def test_a_table_of_categories_alone_can_be_drawn():
    figure = kl.compare({"c": list("aab") * 9}, {"c": list("abb") * 9}).plot(window=False)
    assert figure.axes[-1].get_xlabel() == "held-out rows, by witness"


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
def test_chromium_shows_the_page(page, tmp_path):
    from matplotlib.image import imread

    (tmp_path / "report.html").write_text(page, "utf-8")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking "
    flags += "disable-component-update disable-sync dump-dom window-size=1100,1000"
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags += " no-sandbox"
    command = [CHROMIUM, *(f"--{flag}" for flag in flags.split())]
    command += [f"--user-data-dir={tmp_path / 'profile'}", f"--screenshot={tmp_path / 'shot.png'}"]
    command.append((tmp_path / "report.html").as_uri())
    dom = subprocess.run(command, capture_output=True, timeout=120, check=True).stdout.decode()
    assert "<title>Different: x (40 rows)" in dom
    assert "<td>&lt;script&gt;" in dom
    # Only the pictures are blue, so they were decoded and drawn.
    pixels = imread(tmp_path / "shot.png")
    assert (pixels[..., 2] - pixels[..., 0] > 0.3).sum() > 2000
