"""A clock that stands still, except that sleeping moves it on at once."""

from __future__ import annotations

import contextlib
import datetime
import gc
import os
import selectors
import sys
import time
import types
from typing import Any

from .effects.log import COMMAND, EFFECTS
from .values import Node


def real_seconds() -> float:
    """The time by a clock that neither the probe nor a project's tests replace."""
    return os.times().elapsed if os.name == "posix" else _monotonic()


_monotonic = time.monotonic


class Clock:
    def __init__(self, epoch: float) -> None:
        self.now = epoch
        for name in ("time", "monotonic", "perf_counter"):
            _replace(name, lambda: self.now)
            _replace(f"{name}_ns", lambda: int(self.now * 1e9))
        _replace("sleep", self.sleep)
        selectors.DefaultSelector = self._impatient_selector()  # type: ignore[misc]
        with contextlib.suppress(ImportError, AttributeError):
            _stop_datetime()

    def sleep(self, seconds: float) -> None:
        if seconds < 0:
            raise ValueError("sleep length must be non-negative")
        self.now += seconds
        if seconds:
            EFFECTS.note(COMMAND, Node("event", "sleep", (round(float(seconds), 4),)))

    def _impatient_selector(self) -> Any:
        """A selector with which event loops skip their sleeps too."""
        clock = self

        class Impatient(selectors.DefaultSelector):
            def select(self, timeout: float | None = None) -> Any:
                # What a loop waits for may be another thread, which needs a real moment.
                has_threads = len(sys._current_frames()) > 1
                ready = super().select(timeout and min(timeout, 0.05) * has_threads)
                if timeout and not ready:
                    # A little more, or rounding could leave a timer forever about to be due.
                    clock.sleep(timeout + 1e-6)
                return ready

        return Impatient


def _replace(name: str, function: Any) -> None:
    # A test that has set the clock itself relies on what it set.
    if isinstance(getattr(time, name), types.BuiltinFunctionType):
        setattr(time, name, function)


def _stop_datetime() -> None:
    """Make `datetime.now` ask `time.time`.

    The class is altered in place, since libraries written in C do not take a subclass for it.
    """
    import ctypes

    kind = type(datetime.datetime.min)
    if kind.__module__ != "datetime":
        return

    def now(cls: Any, tz: Any = None) -> Any:
        return cls.fromtimestamp(time.time(), tz)

    def utcnow(cls: Any) -> Any:
        return now(cls, datetime.timezone.utc).replace(tzinfo=None)

    members = gc.get_referents(vars(kind))[0]
    members.update(now=classmethod(now), utcnow=classmethod(utcnow))
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(kind))
