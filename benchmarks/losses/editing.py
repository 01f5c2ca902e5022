"""Run `techlead edit` on a case, with a scripted reply and only the shape check."""

import io
import json
import os
import shutil
import tempfile
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from benchmarks.losses.cases import Case
from benchmarks.releases import Function, functions_in, release
from techlead.cli.main import main
from tests.support.endpoint import MODEL, ScriptedEndpoint

_SETTINGS = """\
retries = 0

[checks]
ruff = "off"
rules = "off"
types = "off"
tests = "off"
behavior = "off"
judge = "off"
"""


@dataclass(frozen=True)
class Result:
    status: str
    """The shape check's."""
    detail: str
    written: Function
    """The function in the file afterwards, which shows what Tech Lead put back."""

    @property
    def is_refused(self) -> bool:
        return self.status == "failed"


def edit(case: Case, code: str, endpoint: ScriptedEndpoint) -> Result:
    """Send `code` as the model's reply, in a project that holds only the older file."""
    endpoint.script(f"```python\n{code}```")
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch, "project")
        file = project / case.file
        file.parent.mkdir(parents=True)
        shutil.copyfile(release(case.package, case.old) / case.file, file)
        (project / "techlead.toml").write_text(_SETTINGS, encoding="utf-8")
        with (
            patch.dict(os.environ, _environment(Path(scratch, "home"), endpoint), clear=True),
            chdir(project),
            redirect_stdout(io.StringIO()) as output,
            redirect_stderr(io.StringIO()),
        ):
            main(["edit", "--json", "--apply", "--", case.target, case.instruction])
        report = json.loads(output.getvalue())
        shape = next((check for check in report["checks"] if check["name"] == "shape"), None)
        # Counting such a run as not refused would flatter the check.
        if report["status"] == "error" or shape is None or shape["status"] == "skipped":
            raise SystemExit(f"{case.target} was not checked: {report['reason']}")
        return Result(shape["status"], shape["detail"], functions_in(file)[case.name])


def _environment(home: Path, endpoint: ScriptedEndpoint) -> dict[str, str]:
    personal = ("TECHLEAD_", "OPENAI_", "AZURE_OPENAI_", "SERPAPI_")
    return {
        **{name: value for name, value in os.environ.items() if not name.startswith(personal)},
        "TECHLEAD_HOME": str(home),
        "TECHLEAD_BASE_URL": endpoint.url,
        "TECHLEAD_MODEL": MODEL,
        "TECHLEAD_EMBEDDING_MODEL": "off",
    }
