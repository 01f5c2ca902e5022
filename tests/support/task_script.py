"""A scripted model for the task loop, and an objective of three tasks for it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from tests.support.verdicts import all_pass

EXPORT = 'def to_csv(rows):\n    return "\\n".join(",".join(map(str, row)) for row in rows)\n'
REPORT = 'from export import to_csv\n\n\ndef report():\n    return to_csv([("tea", 2)])\n'
TEST = 'from report import report\n\n\ndef test_report():\n    assert report() == "tea,2"\n'
WRITER, CALLER, TESTER = "Write the CSV exporter", "Build the sales report on it", "Test the report"
FILES = {
    WRITER: ("export.py", EXPORT),
    CALLER: ("report.py", REPORT),
    TESTER: ("test_report.py", TEST),
}


def request_in(body: dict) -> str:
    return re.findall(r"(?m)^Request: (.*)$", body["messages"][-1]["content"])[-1]


def stage_of(body: dict) -> str:
    keys = body["response_format"]["json_schema"]["schema"]["properties"]
    stages = {
        "title": "first",
        "tasks": "create",
        "order": "prioritize",
        "kind": "execute",
        "steps": "plan",
        "path": "fill",
    }
    return next((stage for key, stage in stages.items() if key in keys), "judge")


@dataclass
class TaskScript:
    """A script for `endpoint.script_structured`. A task that is not in `files` is one of text."""

    creations: list[list[str | tuple[str, list[int]]]] = field(
        default_factory=lambda: [[CALLER, (TESTER, [2])]]
    )
    """The new tasks after each result, each a title or one with the tasks that it needs."""
    files: dict[str, tuple[str, str]] = field(default_factory=FILES.copy)
    order: list[int] = field(default_factory=list)
    is_met: bool = False
    overrides: dict[str, Callable[[dict], object]] = field(default_factory=dict)
    """By stage."""

    def __call__(self, body: dict):
        stage = stage_of(body)
        return self.overrides.get(stage, getattr(self, f"_{stage}"))(body)

    def _first(self, body):
        return {"title": WRITER}

    def _create(self, body):
        new = [
            (task, []) if isinstance(task, str) else task for task in (self.creations or [[]])[0]
        ]
        del self.creations[:1]
        return {
            "tasks": [{"title": t, "after": after} for t, after in new],
            "objective_is_met": self.is_met,
        }

    def _prioritize(self, body):
        return {"order": self.order}

    def _execute(self, body):
        name, _ = self.files.get(request_in(body), ("", ""))
        return {"kind": "code" if name else "text", "file": name}

    def _plan(self, body):
        prompt = body["messages"][-1]["content"]
        is_due = (
            request_in(body) in self.files
            and "create_file(" not in prompt
            and "- create_file" in prompt
        )
        return {"steps": [{"rationale": "Write it.", "tool": "create_file"}] if is_due else []}

    def _fill(self, body):
        return dict(zip(("path", "text"), self.files[request_in(body)], strict=True))

    def _judge(self, body):
        return all_pass(body)
