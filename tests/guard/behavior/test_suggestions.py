"""Where lines stay unreached, a model suggests calls, and those are run on both versions."""

import pytest

DOOR = "def door(n: int):\n    if n * n == 2330089441:\n        return 1\n    return 0\n"
WRONG, RIGHT = (DOOR.replace("return 1", f"return {value}") for value in ("2", "2 - 1"))


@pytest.fixture(autouse=True)
def with_a_judge(project):
    project.settings('checks.types = "off"', judge="warn")


def behavior(project, new, *flags):
    return project.check(DOOR, new, "--same-behavior", *flags).check("behavior")


def test_a_suggested_call_tells_the_versions_apart(project, endpoint):
    endpoint.script_structured({"calls": ["not python(", "door(48271)"]})

    result = behavior(project, WRONG, "--judge")

    assert result["detail"] == "door(48271) returned 1, now returns 2."
    assert "`return 2` never ran" in endpoint.requests[0]["messages"][-1]["content"]


def test_a_suggested_call_that_agrees_completes_the_check(project, endpoint):
    endpoint.script_structured({"calls": ["door(48271)"]})

    assert behavior(project, RIGHT, "--judge")["status"] == "passed"


def test_calls_that_miss_leave_the_change_unchecked(project, endpoint):
    endpoint.script_structured({"calls": ["door(3)", "1 + 1", "unknown()"]})

    assert behavior(project, WRONG, "--judge")["status"] == "skipped"


def test_check_asks_no_model_without_judge(project, endpoint):
    assert behavior(project, WRONG)["status"] == "skipped"
    assert not endpoint.requests
