"""Fixtures that script the task loop's model and run `techlead tasks`."""

import pytest

from tests.support.task_script import TaskScript, request_in


@pytest.fixture
def script(endpoint):
    script = TaskScript()
    endpoint.script_structured(script)
    endpoint.script(lambda body: f"On {request_in(body)}.")
    return script


@pytest.fixture
def tasks(project, script):
    """Runs `techlead tasks`, and gives its JSON with `code`, and the statuses as `states`."""
    project.settings('checks.types = "off"\nretries = 0')

    def run(*words):
        result = project.run("tasks", *map(str, words), "--json")
        assert "Traceback" not in result.err
        states = {task["id"]: task["status"] for task in result.json.get("tasks", [])}
        return {**result.json, "code": result.code, "states": states}

    return run
