"""The `types` check: any invented import, attribute or argument, or any caller left broken."""

import asyncio
import contextlib
import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from techlead.analyzers.ty.mirror import MOST_FILES, SUFFIXES
from techlead.analyzers.ty.rpc import TyError
from techlead.analyzers.ty.server import Diagnostic, Setup, TyServer
from techlead.core.cells import is_notebook
from techlead.core.changes import FileChange, with_moves_as_edits
from techlead.core.errors import InputError
from techlead.core.evidence import CheckResult, Finding
from techlead.core.wording import counted
from techlead.guard.analysis.interface import combined
from techlead.guard.analysis.source import parse
from techlead.guard.checks.types.triage import assess, is_worth_showing
from techlead.guard.checks.types.triage_context import TriageContext
from techlead.guard.introduced import introduced
from techlead.guard.submission import Submission
from techlead.guard.verdict import conclude
from techlead.syntax.newer import NEWEST_MINOR_VERSION
from techlead.workspace.interpreter import Interpreter, find_interpreter
from techlead.workspace.modules import import_base
from techlead.workspace.python_version import declared_minor_version

MOST_OTHER_FILES = 100
_SECONDS_FOR_OTHER_FILES = 10
_ENOUGH_ERRORS = 20
_CHARACTERS_TO_WARM_ON = 20_000


async def check_types(submission: Submission) -> CheckResult:
    root = submission.project.root
    changes = [change for change in submission.changes if _is_python(change)]
    if not changes:
        return CheckResult("types", "skipped", "No Python file is changed.")
    try:
        if outside := [
            change.before.path for change in changes if not change.before.path.is_relative_to(root)
        ]:
            raise TyError(f"{outside[0]} is outside the project")
        interpreter = find_interpreter(root, submission.context.settings.python)
        return await submission.context.services.ty.use(
            root, interpreter.path, lambda server: _check(submission, changes, interpreter, server)
        )
    except TyError as error:
        return CheckResult("types", "skipped", f"Not checked: {error}.")


async def warm_types(as_it_is: Submission) -> None:
    """Start ty, and have it load what the file imports. The check meets any trouble again."""
    context, path = as_it_is.context, as_it_is.change.before.path
    root = context.project.root

    async def load(server: TyServer) -> None:
        if not server.is_running:
            await server.begin(_setup(root, [path], interpreter), {})
            # With a long file, the check could be kept waiting for more than this saves.
            if len(server.mirror.texts.get(path, "")) <= _CHARACTERS_TO_WARM_ON:
                await server.diagnose(path)

    with contextlib.suppress(TyError, InputError):
        interpreter = find_interpreter(root, context.settings.python)
        if path.is_relative_to(root):
            await context.services.ty.use(root, interpreter.path, load)


async def _check(
    submission: Submission, changes: list[FileChange], interpreter: Interpreter, server: TyServer
) -> CheckResult:
    root = submission.project.root
    changed = {change.before.path: change for change in changes}
    await server.begin(_setup(root, list(changed), interpreter), submission.new_files)
    files = [submission.analysis.of(change) for change in changes]
    interface = await asyncio.to_thread(lambda: combined([file.interface for file in files]))
    users = await asyncio.to_thread(interface.users, dict(server.mirror.texts))
    users = [path for path in users if path not in changed]
    after = {path: await server.diagnose(path) for path in changed}
    # A common name leads to many files, which must not use up the whole check's time.
    checked, deadline = list[Path](), time.monotonic() + _SECONDS_FOR_OTHER_FILES
    for path in users[:MOST_OTHER_FILES]:
        if time.monotonic() > deadline:
            break
        after[path] = await server.diagnose(path)
        checked.append(path)
    gaps = _unreadable(submission, server, {path: after[path] for path in changed})

    findings: list[Finding] = []
    if suspects := [path for path, found in after.items() if any(map(is_worth_showing, found))]:
        await server.lay(submission.old_files)
        old_texts = dict(server.mirror.texts)
        # What was wrong with a moved file at its old path is not this change's doing.
        origins = {path: change.moved_from for path, change in changed.items()}
        edits = {change.before.path: change for change in with_moves_as_edits(changes)}
        before = {path: await server.diagnose(origins.get(path) or path) for path in suspects}
        await server.lay(submission.new_files)
        context = TriageContext(
            server, root, old_texts, submission.new_files, interface, interpreter.is_fallback
        )
        for path in suspects:
            for diagnostic in _new_among(before[path], after[path], edits.get(path)):
                if sum(finding.severity == "error" for finding in findings) < _ENOUGH_ERRORS:
                    findings.append(await assess(context, path, diagnostic, before[path]))

    if len(users) > len(checked):
        unchecked = counted(len(users) - len(checked), "other file")
        gaps.append(f"Over the limit, and not checked: {unchecked}.")
    if server.mirror.is_partial:
        gaps.append(f"The project is too large to read whole (the limit is {MOST_FILES:,} files).")
    result = conclude("types", findings, "No invented import, attribute or argument.")
    python = f"{interpreter.origin}, as the project has none" if interpreter.is_fallback else None
    others = (
        f", with {counted(len(checked), 'other file')} that may use the changed names"
        if checked
        else ""
    )
    scope = f"Checked against {python or submission.project.name_of(interpreter.path)}{others}."
    status = "warned" if gaps and result.status == "passed" else result.status
    detail = " ".join([result.detail.replace("?.", "?").replace("?;", "?"), scope, *gaps])
    return replace(result, status=status, detail=detail)


def _is_python(change: FileChange) -> bool:
    """Whether the file is Python. One with no suffix is a script."""
    return change.before.path.suffix.lower() in (*SUFFIXES, ".pyw", "")


def _setup(root: Path, paths: Sequence[Path], interpreter: Interpreter) -> Setup:
    sources = [root / name for name in ("src", "lib")]
    usual = [
        folder for folder in sources if folder.is_dir() and not (folder / "__init__.py").exists()
    ]
    own = {import_base(path, root) for path in paths}
    own |= {path.parent for path in paths if is_notebook(path)}  # A kernel starts there.
    bases = dict.fromkeys([*usual, root, *sorted(own)])
    minor = None
    if interpreter.is_own:
        declared = min(declared_minor_version(root) or 0, NEWEST_MINOR_VERSION)
        minor = max(declared, sys.version_info.minor)
    return Setup(interpreter.path, tuple(bases), minor)


def _unreadable(
    submission: Submission, server: TyServer, found: dict[Path, list[Diagnostic]]
) -> list[str]:
    """What to say of the files in which nothing can be refused, for want of a syntax tree."""
    gaps = []
    for path, diagnostics in found.items():
        if parse(server.mirror.texts.get(path, "")) is None:
            name = submission.project.name_of(path)
            broken = [
                diagnostic for diagnostic in diagnostics if diagnostic.code == "invalid-syntax"
            ]
            if broken and len(found) == 1:
                raise TyError(f"line {broken[0].line + 1} of {name} has a syntax error")
            gaps.append(f"Tech Lead cannot parse {name}, so findings there only warn.")
    return gaps


def _new_among(
    before: list[Diagnostic], after: list[Diagnostic], change: FileChange | None
) -> list[Diagnostic]:
    new = list(filter(is_worth_showing, introduced(before, after, change)))
    # What ty made of a file that did not parse is no baseline for the lines that stay.
    if change and any(diagnostic.code == "invalid-syntax" for diagnostic in before):
        return [diagnostic for diagnostic in new if change.touches(diagnostic.line)]
    return new
