"""The two kinds of test, as things that can be run on the old code or on the new."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

from techlead.core.cells import is_notebook
from techlead.core.tests_naming import is_test_code
from techlead.guard.analysis.change import FileAnalysis
from techlead.guard.analysis.needs import names_read_by, needs_of
from techlead.guard.checks.behavior.recording import functions_to_record, install_recorder
from techlead.guard.checks.tests.docstrings import MODULE, Docstring, docstrings_in
from techlead.guard.checks.tests.other_files import changed_files, find_readers
from techlead.guard.checks.tests.related import RelatedFile, find_related
from techlead.guard.checks.tests.running import Function, Report, run_probe, staged_name
from techlead.guard.checks.tests.selection import edited_functions
from techlead.guard.submission import Submission
from techlead.sandbox import Sandbox, Stage
from techlead.syntax.outline import outline
from techlead.workspace.modules import import_base, module_name
from techlead.workspace.pytest_settings import pytest_setting

EXAMPLE_SECONDS = 10
_REPLAY_SECONDS = 65
COMMAND = "the test command"
Watched = Mapping[Path, Sequence[int]]


class Suite(Protocol):
    @property
    def seconds(self) -> float: ...

    async def run(
        self,
        sandbox: Sandbox,
        submission: Submission,
        watched: Watched | None,
        seconds: float,
        *,
        is_first: bool = False,
    ) -> Report:
        """Run on the new code, with the lines to watch; or on the old if `watched` is None.

        A comparison's first run of each side may be an earlier one's, and may not explain failures.
        """
        ...


@dataclass(frozen=True)
class Examples:
    docstrings: tuple[tuple[Path, tuple[Docstring, ...]], ...]
    seconds: float = EXAMPLE_SECONDS

    async def run(
        self,
        sandbox: Sandbox,
        submission: Submission,
        watched: Watched | None,
        seconds: float,
        *,
        is_first: bool = False,
    ) -> Report:
        root = submission.project.root

        def orders(stage: Stage) -> dict[str, Any]:
            modules = [
                {
                    "name": module_name(path, root),
                    "path": staged_name(stage, path),
                    "docstrings": [
                        {"name": docstring.owner, "text": docstring.text, "ids": docstring.ids}
                        for docstring in found
                    ],
                }
                for path, found in self.docstrings
            ]
            return {"modules": modules, "flags": pytest_setting(root, "doctest_optionflags")}

        paths = [path for path, _ in self.docstrings]
        files = dict(submission.old_files if watched is None else submission.new_files)
        for path, found in self.docstrings:
            if is_notebook(path) and (text := files[path]):
                files[path] = await asyncio.to_thread(_needed_by_examples, text, found)
        return await run_probe(
            sandbox,
            files,
            "examples",
            orders,
            watched=watched or {},
            import_from=import_folders(paths, root),
            seconds=seconds,
            may_reuse=is_first,
        )


@dataclass(frozen=True)
class Tests:
    files: tuple[RelatedFile, ...]
    sources: tuple[Path, ...]
    command: tuple[str, ...]
    seconds: float
    left_out: frozenset[str] = frozenset()
    """The ids of tests that are not to run."""
    edited: tuple[Function, ...] = ()
    """With `left_out`, the functions that those tests did not enter."""

    async def run(
        self,
        sandbox: Sandbox,
        submission: Submission,
        watched: Watched | None,
        seconds: float,
        *,
        is_first: bool = False,
    ) -> Report:
        is_old = watched is None
        overlay = submission.old_files if is_old else submission.new_files
        is_baseline = is_first and is_old
        records = is_baseline and submission.project.mode_of("behavior") != "off"
        recorded = await asyncio.to_thread(functions_to_record, submission) if records else {}
        edited = self.edited if is_first else ()
        if is_baseline and not self.command:
            edited = await asyncio.to_thread(edited_functions, submission)
        if records:
            submission.cache.replay_tests = self.replay

        def more(stage: Stage) -> dict[str, Any]:
            calls = [(staged_name(stage, p), name) for p in recorded for name in recorded[p]]
            return {
                "record": install_recorder(stage, recorded) if calls else None,
                "recorded": [] if self.command else calls,
                "edited": [(staged_name(stage, path), name) for path, name in edited],
                "is_terse": is_first and (is_old or not _reports_failures(submission)),
            }

        report = await self.run_on(sandbox, overlay, more, watched or {}, seconds, is_first)
        return replace(report, traced=frozenset(edited))

    async def replay(
        self,
        sandbox: Sandbox,
        submission: Submission,
        tests: Sequence[str],
        install: Callable[[Stage], dict[str, Any]],
    ) -> list[Any]:
        """Run `tests` on the old code, which also has the files that only the new one has."""
        added = {path: text for path, text in submission.new_files.items() if text is not None}
        kept = {path: text for path, text in submission.old_files.items() if text is not None}
        named = tuple(file for file in self.files if any(file.path.stem in test for test in tests))

        def more(stage: Stage) -> dict[str, Any]:
            return {"record": install(stage), "tests": list(tests), "is_terse": True}

        suite = replace(self, files=named or self.files)
        seconds = self.seconds + _REPLAY_SECONDS
        return (await suite.run_on(sandbox, added | kept, more, {}, seconds, may_reuse=True)).calls

    async def run_on(
        self,
        sandbox: Sandbox,
        overlay: Mapping[Path, str | None],
        more_orders: Callable[[Stage], dict[str, Any]],
        watched: Watched,
        seconds: float,
        may_reuse: bool = False,
    ) -> Report:
        """Run on the project with `overlay` laid over it."""
        root = sandbox.root
        files = [file for file in self.files if overlay.get(file.path, "") is not None]
        if not files and not self.command:
            return Report(0, timed_out=False)

        def orders(stage: Stage) -> dict[str, Any]:
            return {
                "command": self.command,
                "command_name": COMMAND,
                "files": [
                    {
                        "path": staged_name(stage, file.path),
                        "module": module_name(file.path, root),
                        "only": file.only,
                    }
                    for file in files
                ],
                "traces_few": not self.command,
                "left_out": sorted(self.left_out),
                **more_orders(stage),
            }

        return await run_probe(
            sandbox,
            overlay,
            "frameworks",
            orders,
            watched=watched,
            import_from=import_folders([*self.sources, *(file.path for file in files)], root),
            seconds=seconds,
            may_reuse=may_reuse,
        )


def _reports_failures(submission: Submission) -> bool:
    """Whether a test that did not pass before may be reported. One that broke is run again."""
    has_tests = any(is_test_code(change.before.path) for change in submission.changes)
    return has_tests or submission.intent.tests_to_mend != "none"


def _needed_by_examples(notebook: str, docstrings: Sequence[Docstring]) -> str:
    codes = ("\n".join(example.source for example in own.examples) for own in docstrings)
    return needs_of(notebook, {name for code in codes for name in names_read_by(code)}).text


def examples_for(changed: Mapping[Path, FileAnalysis]) -> Examples | None:
    """The old docstrings and the new, so that rewording an example cannot hide its failure."""
    chosen = []
    for path, file in changed.items():
        old = docstrings_in(path, file.old)
        remaining = {name for name, _ in file.new.outline.definitions()}
        known = {(docstring.owner, docstring.examples) for docstring in old}
        new = [
            docstring
            for docstring in docstrings_in(path, file.new)
            if (docstring.owner, docstring.examples) not in known
        ]
        found = [
            docstring
            for docstring in (*old, *new)
            if (docstring.owner in remaining or docstring.owner == MODULE)
            and (
                docstring.owner in file.targets
                or docstring.uses & file.entry_names
                or docstring in new
                or file.is_module_wide
            )
        ]
        if found:
            chosen.append(
                (
                    path,
                    tuple(sorted(found, key=lambda docstring: docstring.owner not in file.targets)),
                )
            )
    return Examples(tuple(chosen)) if chosen else None


async def tests_for(submission: Submission, changed: Mapping[Path, FileAnalysis]) -> Tests | None:
    settings = submission.project.settings.tests
    if settings.command:
        return Tests((), tuple(changed), tuple(settings.command), settings.seconds)
    root, overlay = submission.project.root, submission.new_files
    files = await asyncio.to_thread(
        lambda: find_related(root, _names_to_seek(submission, changed), overlay)
    )
    if failure := submission.intent.failure:
        related = {file.path for file in files}
        files += [RelatedFile(path) for path in failure.ran_beside if path not in related]
    return Tests(tuple(files), tuple(changed), (), settings.seconds) if files else None


def _names_to_seek(
    submission: Submission, changed: Mapping[Path, FileAnalysis]
) -> dict[Path, frozenset[str]]:
    # A fixture may make an object that other files then use without ever naming its module.
    names = {
        path: file.entry_names
        | {found.name.partition(".")[0] for found in file.definitions if "." in found.name}
        for path, file in changed.items()
    }
    for file in submission.analysis.files:
        if file.change.deletes:
            names[file.path] = frozenset(name for name, _ in file.old.outline.definitions())
    snapshot = submission.context.snapshot
    data = changed_files(submission.old_data, snapshot)
    for reader in find_readers(data, submission.project.root, snapshot):
        bound = filter(None, (found.bound_name for found in outline(reader.text).statements))
        names[reader.path] = names.get(reader.path, frozenset()).union(bound)
    return names


def import_folders(paths: Sequence[Path], root: Path) -> list[Path]:
    folders = [import_base(path, root) for path in paths]
    # A script outside any package imports its neighbors by their bare names.
    folders += [path.parent for path in paths if not (path.parent / "__init__.py").exists()]
    return list(dict.fromkeys(folders))
