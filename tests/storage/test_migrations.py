"""The three kinds of migration, on classes that are made up here."""

import pickle
from dataclasses import dataclass
from typing import NamedTuple

import pytest

import kernellearn as kl
from kernellearn.storage.migrations import CHANGED, MOVED, Fields


class Span(NamedTuple):
    low: float
    high: float


@dataclass(frozen=True)
class Ruler:
    span: Span


@dataclass(frozen=True)
class Yardstick:
    span: Span


@pytest.fixture
def reopened(tmp_path):
    def through_pickle(thing):
        (tmp_path / "old").write_bytes(pickle.dumps(thing))
        return kl.load(tmp_path / "old", allow_pickle=True)

    return through_pickle


def test_a_moved_class_is_found(reopened, monkeypatch):
    monkeypatch.setitem(MOVED, f"{__name__}.Ruler", f"{__name__}.Yardstick")
    assert reopened(Ruler(Span(1, 3))) == Yardstick(Span(1, 3))


def test_a_changed_class_is_rebuilt_from_its_parts_and_stays_shared(reopened, monkeypatch):
    monkeypatch.setitem(CHANGED, f"{__name__}.Span", Fields)
    monkeypatch.setitem(CHANGED, f"{__name__}.Ruler", lambda span: kl.Gaussian(span.items[1]))
    first, second = reopened([Ruler(Span(1, 3))] * 2)
    assert first == kl.Gaussian(3)
    assert first is second


def test_a_migration_passes_over_the_fields_of_a_later_release(reopened, monkeypatch):
    monkeypatch.setitem(CHANGED, f"{__name__}.Span", lambda length: Span(0, length))
    monkeypatch.setitem(CHANGED, f"{__name__}.Ruler", lambda length: Ruler(Span(0, length)))
    assert reopened(Ruler(Span(1, 3))) == Ruler(Span(1, 3))


def test_a_pickle_is_opened_only_if_allowed(tmp_path):
    (tmp_path / "old").write_bytes(pickle.dumps(kl.Gaussian()))
    with pytest.raises(kl.InputError, match="allow_pickle=True"):
        kl.load(tmp_path / "old")
