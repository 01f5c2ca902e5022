"""Running a command of the user's in the sandbox, to hear whether it really passes."""

import shlex
from collections.abc import Mapping
from pathlib import Path

from techlead.core.document import Document
from techlead.core.project import Project
from techlead.guard.checks.tests.running import run_probe
from techlead.guard.checks.tests.suites import COMMAND
from techlead.guard.checks.tests.written import failed
from techlead.sandbox import open_sandbox

_FAILURES_NAMED = 4


async def why_it_fails(
    command: str, project: Project, buffers: Mapping[Path, Document], python: str | None
) -> str | None:
    """Why `command` fails, or None if it passes.

    A test that ends the process early with status 0 has failed.
    """
    orders = {"command": shlex.split(command), "command_name": COMMAND, "files": []}
    report = await run_probe(
        await open_sandbox(project.root, python),
        {path: buffer.text if buffer.exists else None for path, buffer in buffers.items()},
        "frameworks",
        lambda _stage: orders,
        watched={},
        import_from=[folder for folder in (project.root / "src", project.root) if folder.is_dir()],
        seconds=project.settings.tests.seconds,
    )
    failures = [
        f"{test} {failed(result)}"
        for test, result in report.results.items()
        if result.status == "failed"
    ]
    if COMMAND in report.results and not failures:
        return None
    return "; ".join([*failures[:_FAILURES_NAMED], *filter(None, [report.trouble])])
