"""What is shown of the checks while a run is under way."""

import pytest

from techlead.core.host import CheckProgress, Progress
from techlead.core.live_checks import LiveChecks

CASES = {
    "two at once, of which the later ends first": (
        "1 shape running, 1 shape passed, 1 tests running, 1 behavior running, 1 behavior warned",
        "Checking: tests (so far: shape passed, behavior warned)",
    ),
    "both under way": ("1 tests running, 1 behavior running", "Checking: tests, behavior"),
    "a check's own progress keeps the results": (
        "1 ruff running, 1 ruff passed, 1 judge running, Judging",
        "Judging (so far: ruff passed)",
    ),
    "a retry takes them away, and says why": (
        "1 ruff running, 1 ruff passed, 1 tests running, 1 tests failed, Writing",
        "Writing (last try: tests failed)",
    ),
    "a stopped check is no longer under way": (
        "1 ruff running, 1 ruff passed, 1 tests running, 1 tests stopped, Writing",
        "Writing",
    ),
    "the next attempt starts with none, even under the same key": (
        "1 ruff running, 1 ruff passed, 1 tests running, 1 tests failed, 1 ruff running",
        "Checking: ruff",
    ),
    "two changes do not mix": (
        "1 ruff running, 2 ruff running, 1 ruff warned, 1 tests running, 2 ruff passed",
        "Checking: tests (so far: ruff warned)",
    ),
}


@pytest.mark.parametrize(("events", "shown"), CASES.values(), ids=CASES)
def test_the_line(events, shown):
    checks = LiveChecks()
    for event in events.split(", "):
        match event.split():
            case [change, name, state]:
                checks.note(CheckProgress("", change=int(change), name=name, state=state))
            case _:
                checks.note(Progress(event))
    assert checks.line == shown
