"""Running the probe in the sandbox, on several versions of a project."""

import asyncio
import io
import json
import logging
import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from techlead.core.cells import is_notebook
from techlead.core.grant import Grant
from techlead.guard.analysis.reexports import moved_classes
from techlead.guard.analysis.symbols import Symbols, is_private
from techlead.guard.checks.behavior.installing import PROBE, install_probe
from techlead.guard.checks.behavior.notebooks import MODULE, only_what_is_needed
from techlead.guard.submission import Submission
from techlead.sandbox import Limits, NoSandboxError, Sandbox, Stage, open_sandbox
from techlead.workspace.django import django_settings
from techlead.workspace.modules import import_base, module_name

Report = TypeVar("Report", bound=BaseModel)
SEARCH_SECONDS = 15
"""For jobs whose orders set no budget of their own."""
_LIMIT_SECONDS = 60
_log = logging.getLogger(__name__)


class NotRunError(Exception):
    """The probe gave no report. The message is a whole sentence that says why."""

    def __init__(self, message: str, grant: Grant | None = None) -> None:
        super().__init__(message)
        self.grant = grant


async def run_probe(
    submission: Submission,
    versions: Sequence[Mapping[Path, str | None]],
    orders: dict[str, Any],
    schema: type[Report],
) -> tuple[Report, str]:
    """The probe's report, and how it was confined. Each version is an overlay on the project."""
    sandbox = await closed_sandbox(submission)
    if is_notebook(path := submission.change.before.path):
        versions, orders, why = await asyncio.to_thread(only_what_is_needed, path, versions, orders)
        if why:
            raise NotRunError(f"The code was not run, since {why}.")
    # One stage has every file of every version, and each worker imports its own texts over them.
    files = {file: None for version in versions for file in version} | {
        file: text for version in versions for file, text in version.items() if text is not None
    }
    async with sandbox.stage(files) as stage:
        folder = install_probe(stage)
        script = folder / "start.py"
        script.write_text(f"from {PROBE}.driver import main\n\nmain()\n", encoding="utf-8")
        orders = {"seconds": SEARCH_SECONDS} | orders | placed_orders(submission, versions, stage)
        (folder / "orders.json").write_text(json.dumps(orders), encoding="utf-8")
        command = ["python", script, folder / "orders.json", stage.scratch / "behavior.json"]
        limits = Limits(seconds=_LIMIT_SECONDS)
        # Only a comparison says whether the clock cut it short.
        is_repeatable = orders["job"] == "compare"
        run = partial(stage.run_or_reuse, report="behavior.json") if is_repeatable else stage.run
        finished = await run(list(map(str, command)), limits)
        if finished.timed_out:
            raise NotRunError(f"The comparison did not finish in {_LIMIT_SECONDS} s.")
        try:
            data = json.loads(stage.read_report("behavior.json") or b"")
            if isinstance(data, dict) and data.get("is_late"):
                stage.forget_run()  # It may get further when the machine is less busy.
            return schema.model_validate(unstaged(data, stage)), sandbox.description
        except (ValueError, ValidationError, RecursionError) as error:
            output = stage.unstage(finished.output).strip()
            _log.warning("The behavior probe left no report:\n%s", output)
            last = output.rpartition("\n")[2][:200] or f"exit status {finished.exit_code}"
            raise NotRunError(f"The comparison ended without a result ({last}).") from error


async def closed_sandbox(submission: Submission) -> Sandbox:
    """The project's sandbox without its ports."""
    root = submission.project.root
    try:
        sandbox = await open_sandbox(root, submission.context.settings.python)
    except NoSandboxError as error:
        raise NotRunError(str(error), error.grant) from error
    return sandbox.closed()


async def wait_until_free_to_run(submission: Submission) -> Sandbox:
    """Wait for the inputs that the tests record, and where a run is less confined, for its turn."""
    await submission.wait_for_recordings()
    sandbox = await closed_sandbox(submission)
    if not sandbox.backend.has_own_network:
        await submission.wait_for_turn()  # Two runs could also want the same port.
    return sandbox


def placed_orders(
    submission: Submission, versions: Sequence[Mapping[Path, str | None]], stage: Stage
) -> dict[str, Any]:
    """The orders that say where on `stage` the module and its versions are."""
    root, path = submission.project.root, submission.change.before.path
    beside = [path.parent] if is_notebook(path) else []
    return {
        "module": MODULE if is_notebook(path) else module_name(path, root),
        "file": str(stage.path_of(path)),
        "root": str(stage.root),
        "scratch": str(stage.scratch),
        "search": [str(stage.path_of(folder)) for folder in (*beside, import_base(path, root))],
        "django_settings": _django_settings(path, root),
        "moved_classes": list(moved_classes(submission.analysis.files, root)),
        "versions": [_texts(version, stage, path) for version in versions],
    }


def shared_variables(tables: Sequence[Symbols]) -> list[str]:
    """The public variables that every version sets up alike, and that a function may alter."""
    first = tables[0]
    altered = {name for symbols in tables for name in symbols.altered_by_functions()}
    return sorted(
        name
        for name in first.variables & altered
        if not is_private(name)
        and all(symbols.fingerprint(name) == first.fingerprint(name) for symbols in tables)
        and not re.search("cache|memo", name, re.IGNORECASE)
    )


def _texts(version: Mapping[Path, str | None], stage: Stage, path: Path) -> dict[str, str | None]:
    return {
        str(stage.path_of(file)): text and as_python_reads(text)
        for file, text in version.items()
        if file.suffix == ".py" or file == path
    }


def as_python_reads(text: str) -> str:
    """`text` with `\\n` for every line ending, which is what the probe counts lines by."""
    return io.StringIO(text, newline=None).read()


def unstaged(data: Any, stage: Stage) -> Any:
    if isinstance(data, dict):
        return {key: unstaged(value, stage) for key, value in data.items()}
    if isinstance(data, list):
        return [unstaged(item, stage) for item in data]
    return stage.unstage(data) if isinstance(data, str) else data


def _django_settings(path: Path, root: Path) -> str:
    found = django_settings(folder for folder in path.parents if folder.is_relative_to(root))
    return found[1] if found else ""
