"""The places where a test can leave something for the next."""

import sys
from types import ModuleType

import pytest

from techlead.guard.checks.tests.probe.lasting_state import LastingState

APP = """\
import functools


def load():
    return 1


@functools.lru_cache
def remembered():
    return load()


def configure():
    global _value
    _value = load()


class Lazy:
    def __init__(self, load):
        self._load, self._value = load, None

    def get(self):
        self._value = self._value or self._load()


@functools.cache
def the_one():
    return Lazy(load)


class Table:
    @classmethod
    @functools.cache
    def rows(cls):
        return load()


def memoized():
    memoized.value = load()


def once(function):
    results = []
    return lambda: results.append(function())


settings, loaded = Lazy(load), once(load)
the_one()
"""
KEEPING = ["remembered", "configure", "settings.get", "loaded", "the_one().get", "Table.rows"]


@pytest.mark.parametrize("call", [*KEEPING, "memoized"])
def test_what_a_call_keeps_is_seen(call, monkeypatch):
    app = ModuleType("app")
    app.__file__ = "/project/app.py"
    monkeypatch.setitem(sys.modules, "app", app)
    exec(APP, vars(app))
    state = LastingState("/project")
    state.add_module(app)

    app.Lazy(app.load).get()
    app.the_one()
    assert not state.has_changed()

    eval(f"{call}()", vars(app))
    assert state.has_changed()
