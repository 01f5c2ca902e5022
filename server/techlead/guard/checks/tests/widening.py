"""Running more of the suite, where it is small or the related tests miss some of the change.

Tests also reach code through registries, plugins and other processes, and then never name it.
"""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from techlead.core.tests_naming import is_test_file
from techlead.guard.analysis.statements import ChangedStatement
from techlead.guard.checks.tests.comparing import Comparison, baseline, compare
from techlead.guard.checks.tests.reach import lines_to_watch, reached_by
from techlead.guard.checks.tests.related import RelatedFile, find_suite, shared_depth
from techlead.guard.checks.tests.suites import Tests
from techlead.guard.submission import Submission
from techlead.sandbox import Sandbox

_QUICK_SECONDS = 20
_START_SECONDS = 1
_SMALL_SUITE, _SECONDS_FOR_SMALL = 150, 5
"""Up to so many tests are all run in any case, if the old code takes no longer than this."""
Counts = Mapping[Path, int]
"""The number of test functions in each file of the suite."""
Statements = Mapping[Path, Sequence[ChangedStatement]]


async def widen(
    tests: Tests,
    so_far: Sequence[Comparison],
    statements: Statements,
    sandbox: Sandbox,
    submission: Submission,
) -> Comparison:
    """The last of `so_far`, which is that of `tests`; or one on more tests, if it shows more."""
    narrow, reached = so_far[-1], _reached(so_far, statements)
    if tests.command:
        return narrow
    root, overlay = submission.project.root, submission.new_files
    counts = await asyncio.to_thread(find_suite, root, tests.sources, overlay)
    narrow = replace(narrow, files_not_run=_files_not_run(tests, counts))
    if narrow.new.trouble:
        return narrow
    wider = tests
    if reached < sum(map(len, statements.values())):
        is_needed = not reached and _is_compared(submission)
        wider = await asyncio.to_thread(_wider, tests, narrow, counts, is_needed, submission)
    if _files_not_run(wider, counts) and narrow.old.seconds < _SECONDS_FOR_SMALL:
        wider = await _whole_if_small(wider, counts, sandbox, submission)
    if wider == tests:
        return narrow
    watched = {path: lines_to_watch(own) for path, own in statements.items()}
    wide = await compare(wider, sandbox, submission, watched)
    wide = replace(wide, files_not_run=_files_not_run(wider, counts))
    if not wide.broken and _reached([*so_far[:-1], wide], statements) <= reached:
        if wide.new.trouble:
            return narrow
        failing = len({*wide.failing, *wide.flaky} - narrow.new.results.keys() - narrow.left_out)
        return replace(narrow, files_not_run=wide.files_not_run, others_failing=failing)
    submission.cache.recorded_calls = wide.old.calls or submission.cache.recorded_calls
    return wide


async def _whole_if_small(
    tests: Tests, counts: Counts, sandbox: Sandbox, submission: Submission
) -> Tests:
    if sum(counts.values()) > _SMALL_SUITE:
        return tests
    whole = replace(_with(tests, counts), seconds=min(tests.seconds, _SECONDS_FOR_SMALL))
    async with submission.cache.test_lock:
        return tests if (await baseline(whole, sandbox, submission)).timed_out else whole


def _wider(
    tests: Tests, narrow: Comparison, counts: Counts, is_needed: bool, submission: Submission
) -> Tests:
    """The whole suite; if that is too slow, the changed packages' part of it; or else `tests`."""
    root, overlay = submission.project.root, submission.new_files
    ran = len({test.partition("[")[0] for test in (*narrow.new.results, *narrow.left_out)})
    taken = (narrow.old if narrow.left_out else narrow.new).seconds
    seconds_each = (taken - _START_SECONDS) / max(ran, 1)
    if is_needed or seconds_each * sum(counts.values()) <= _QUICK_SECONDS:
        return _with(tests, [*(file.path for file in tests.files), *counts])
    own = [path for path in counts if shared_depth(path, tests.sources, root, overlay)]
    is_quick = seconds_each * sum(counts[path] for path in own) <= _QUICK_SECONDS
    return _with(tests, own) if is_quick else tests


def _with(tests: Tests, whole_files: Iterable[Path]) -> Tests:
    files = {file.path: file for file in (*tests.files, *map(RelatedFile, whole_files))}
    return replace(tests, files=tuple(files.values()))


def _files_not_run(tests: Tests, counts: Counts) -> int:
    return len(counts.keys() - {file.path for file in tests.files})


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
