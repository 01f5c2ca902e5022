"""Running more of the suite, where the tests that seemed related miss some of the change.

Tests also reach code through fixtures, registries and plugins, and then never name it.
"""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from techlead.core.tests_naming import is_test_file
from techlead.guard.analysis.statements import ChangedStatement
from techlead.guard.checks.tests.comparing import Comparison, compare
from techlead.guard.checks.tests.reach import lines_to_watch, reached_by
from techlead.guard.checks.tests.related import RelatedFile, find_suite, importing_packages_of
from techlead.guard.checks.tests.suites import Tests
from techlead.guard.submission import Submission
from techlead.sandbox import Sandbox

_QUICK_SECONDS = 20
_START_SECONDS = 1
Statements = Mapping[Path, Sequence[ChangedStatement]]


async def widen(
    tests: Tests,
    so_far: Sequence[Comparison],
    statements: Statements,
    sandbox: Sandbox,
    submission: Submission,
) -> Comparison | None:
    """A comparison on more tests, if it is worth its time and shows more.

    The last of `so_far` is that of `tests`.
    """
    narrow, reached = so_far[-1], _reached(so_far, statements)
    if tests.command or narrow.new.trouble or reached == sum(map(len, statements.values())):
        return None
    is_needed = not reached and _is_compared(submission)
    wider = await asyncio.to_thread(_wider, tests, narrow, is_needed, submission)
    if wider == tests:
        return None
    watched = {path: lines_to_watch(own) for path, own in statements.items()}
    wide = await compare(wider, sandbox, submission, watched)
    if not wide.broken and _reached([*so_far[:-1], wide], statements) <= reached:
        return None
    submission.cache.recorded_calls = wide.old.calls or submission.cache.recorded_calls
    return wide


def _wider(tests: Tests, narrow: Comparison, is_needed: bool, submission: Submission) -> Tests:
    """The whole suite; if that is too slow, the changed packages' part of it; or else `tests`."""
    root, overlay = submission.project.root, submission.new_files
    ran = len({test.partition("[")[0] for test in (*narrow.new.results, *narrow.left_out)})
    taken = (narrow.old if narrow.left_out else narrow.new).seconds
    seconds_each = (taken - _START_SECONDS) / max(ran, 1)
    counts = find_suite(root, tests.sources, overlay)
    if is_needed or seconds_each * sum(counts.values()) <= _QUICK_SECONDS:
        whole = [*(file.path for file in tests.files), *counts]
    else:
        whole = importing_packages_of(tests.sources, counts, root, overlay)
        if seconds_each * sum(counts[path] for path in whole) > _QUICK_SECONDS:
            return tests
    files = {file.path: file for file in (*tests.files, *map(RelatedFile, whole))}
    return replace(tests, files=tuple(files.values()))


def _is_compared(submission: Submission) -> bool:
    """Whether the behavior check has old code to run, for which it needs the tests' objects."""
    if submission.intent.behavior != "free":
        return True
    return submission.project.mode_of("behavior") != "off" and any(
        name in file.targets and not old.is_stub
        for file in submission.analysis.files
        for name, old in file.old.outline.definitions()
        if old.is_function and not is_test_file(file.path)
    )


def _reached(comparisons: Sequence[Comparison], statements: Statements) -> int:
    hits = reached_by((comparison.new for comparison in comparisons), statements)
    return sum(map(sum, hits.values()))
