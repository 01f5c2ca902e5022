"""Running a suite before and after a change, and telling real failures from flaky ones."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from techlead.core.tests_naming import is_test_file
from techlead.guard.checks.tests.running import Report, Result
from techlead.guard.checks.tests.selection import edited_functions, is_contained, unaffected_tests
from techlead.guard.checks.tests.suites import EXAMPLE_SECONDS, Suite, Tests, Watched
from techlead.guard.submission import Submission
from techlead.sandbox import Sandbox

_REPEATS = 2
_SLOWER = 4
"""How many times as long as the old code the new may take."""
_SLOWER_IF_TRACED = 25
"""What following its lines can cost code that does little in each. That is not the code's fault."""


@dataclass
class Comparison:
    """The runs of one suite on the old code and on the new."""

    old: Report
    new: Report
    broken: dict[str, Result] = field(default_factory=dict)
    """Passed before, and do not now, each time that they were run."""
    flaky: list[str] = field(default_factory=list)
    bent: set[str] = field(default_factory=set)
    """Failed before, and pass only since they expect something else. Ids have no parameters."""
    left_out: frozenset[str] = frozenset()
    """Ran on the old code alone, where they never entered the code that changed."""
    is_narrowed: bool = False
    """Only some of the related files' tests ran at all."""
    files_not_run: int = 0
    """How many of the project's test files had no part in it."""
    others_failing: int = 0
    """How many more tests failed in a wider run that showed nothing about the change."""

    def set_aside(self, tests: Iterable[str]) -> None:
        """Count these broken tests as flaky."""
        self.flaky += tests
        self.broken = {test: now for test, now in self.broken.items() if test not in self.flaky}

    @property
    def failing(self) -> dict[str, Result]:
        """The tests that fail now, and did not pass before either."""
        return {
            test: result
            for test, result in self.new.results.items()
            if result.status == "failed" and test not in self.broken and test not in self.flaky
        }

    @property
    def mended(self) -> list[str]:
        before = self.old.results
        still_litters = any(map(_is_from_garbage, self.new.results.values()))
        return [
            test
            for test, result in self.new.results.items()
            if result.is_pass and not (before[test].is_pass if test in before else self._ran_before)
            if test.partition("[")[0] not in self.bent
            if not (still_litters and test in before and _is_from_garbage(before[test]))
        ]

    @property
    def _ran_before(self) -> bool:
        """False if the old run lacks tests because it failed, and not because they are new."""
        old = self.old
        has_failed = old.trouble or any(test.startswith("import ") for test in old.results)
        return not has_failed or any(result.status != "failed" for result in old.results.values())


async def compare(
    suite: Suite, sandbox: Sandbox, submission: Submission, watched: Watched
) -> Comparison:
    async with submission.cache.test_lock:
        old = await baseline(suite, sandbox, submission)
        if isinstance(suite, Tests):
            edited = await asyncio.to_thread(edited_functions, submission)
            fewer = replace(suite, left_out=unaffected_tests(old, edited), edited=edited)
            if fewer.left_out and (few := await _in_part(fewer, old, sandbox, submission, watched)):
                return few
        return await _compare(suite, old, sandbox, submission, watched)


async def baseline(
    suite: Suite, sandbox: Sandbox, submission: Submission, repeat: int = 0
) -> Report:
    """A run on the old code. Every attempt on the same text shares it."""
    cache, key = submission.cache, ("tests", suite, repeat)
    if key not in cache.memo:
        run = await suite.run(sandbox, submission, None, suite.seconds, is_first=not repeat)
        cache.memo.setdefault(key, run)
    report: Report = cache.memo[key]
    if isinstance(suite, Tests) and not repeat:
        if report.calls and not cache.recorded_calls:
            cache.recorded_calls = report.calls
        cache.has_recorded.set()
    return report


async def _in_part(
    suite: Tests, old: Report, sandbox: Sandbox, submission: Submission, watched: Watched
) -> Comparison | None:
    """The comparison without the tests that `suite` leaves out. None if they are needed."""
    kept = {test: result for test, result in old.results.items() if test not in suite.left_out}
    comparison = await _compare(suite, replace(old, results=kept), sandbox, submission, watched)
    is_whole = kept.keys() <= comparison.new.results.keys()
    if not comparison.broken and not (is_whole and is_contained(comparison.new, suite.edited)):
        return None
    if comparison.mended:
        alone = (await baseline(suite, sandbox, submission, 1)).results
        if any(test not in alone or alone[test].is_pass for test in comparison.mended):
            return None
    return None if comparison.flaky else replace(comparison, left_out=suite.left_out)


async def _compare(
    suite: Suite, old: Report, sandbox: Sandbox, submission: Submission, watched: Watched
) -> Comparison:
    is_a_baseline = any(result.is_pass for result in old.results.values()) and not old.timed_out
    has_new_tests = any(is_test_file(change.before.path) for change in submission.changes)
    seconds = max(EXAMPLE_SECONDS, old.seconds * _SLOWER)
    if not is_a_baseline:
        seconds = suite.seconds
    elif has_new_tests:
        seconds = max(seconds, suite.seconds)
    new = await suite.run(sandbox, submission, watched, seconds, is_first=True)
    if new.timed_out and old.seconds * _SLOWER_IF_TRACED > seconds:
        new = replace(await suite.run(sandbox, submission, {}, seconds), lines=new.lines)
    is_narrowed = isinstance(suite, Tests) and any(file.only for file in suite.files)
    comparison = Comparison(old, new, _broken(old, new), is_narrowed=is_narrowed)
    if any(map(_is_from_garbage, old.results.values())):
        comparison.set_aside(t for t, now in comparison.broken.items() if _is_from_garbage(now))
    for number in range(1, _REPEATS + 1):
        if not comparison.broken or new.timed_out:
            break
        again = await suite.run(sandbox, submission, {}, seconds)
        still = _broken(await baseline(suite, sandbox, submission, number), again)
        comparison.set_aside(test for test in comparison.broken if test not in still)
        for test, result in comparison.broken.items():
            if result.kind == still[test].kind == "AssertionError":
                comparison.broken[test] = replace(result, message=still[test].message)
    return comparison


def _is_from_garbage(result: Result) -> bool:
    """pytest blames a finalizer's error on whichever test is running when garbage is collected."""
    signs = ("pytest.PytestUnraisableExceptionWarning", "ExceptionGroup: multiple unraisable")
    return result.message.startswith(signs)


def _broken(old: Report, new: Report) -> dict[str, Result]:
    if old.timed_out and new.timed_out:
        # Both ran out of time, so the test that was under way then is not to blame.
        new = Report(new.seconds, False, dict(list(new.results.items())[:-1]))
    passed = {
        test: result
        for test, result in old.results.items()
        if result.is_pass or result.status == "imported"
    }
    broken = {
        test: now
        for test, was in passed.items()
        if (now := new.results.get(test))
        and (
            now.status in ("failed", "unrunnable")
            or (was.status, now.status) == ("passed", "loosely")
        )
    }
    missing = [test for test in passed if test not in new.results]
    for file, why in new.unloaded.items():
        is_lost = why.status == "failed" or any(test.startswith(file) for test in missing)
        if is_lost and file not in old.unloaded and (old.results or not old.trouble):
            broken[file] = Result(why.status, f"cannot be loaded: {why.message}")
    if missing and not broken and new.trouble and new.trouble != old.trouble:
        return {missing[0]: Result("failed", f"no longer runs, because {new.trouble}")}
    for test in passed:
        if test in new.results and new.results[test].status == "skipped" and not broken:
            return {test: Result("skipped", "is now skipped")}
    return broken
