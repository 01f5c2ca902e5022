"""The failing tests and examples that run a selection, so that Fix knows of them beforehand."""

import asyncio

from techlead.agents.failure.reproducing import Reproducer
from techlead.context import RunContext
from techlead.core.failure import Failure, NamedTest
from techlead.core.host import Progress
from techlead.core.intent import Intent
from techlead.core.request import KnownProblem
from techlead.guard.checks.tests.docstrings import split_id
from techlead.guard.checks.tests.faults import NOT_THE_CODES_FAULT, describe
from techlead.guard.checks.tests.named import NamedRunner, find_test
from techlead.guard.checks.tests.related import find_suite
from techlead.guard.checks.tests.running import Result
from techlead.guard.checks.tests.suites import examples_for, tests_for
from techlead.guard.grants import grant_for
from techlead.guard.leaks import learn_from_output
from techlead.guard.submission import Submission
from techlead.sandbox import NoSandboxError, Sandbox, open_sandbox
from techlead.syntax.outline import syntax_error, walk
from techlead.syntax.target import Target


async def failures_in(
    target: Target, intent: Intent, context: RunContext
) -> tuple[Failure | None, list[KnownProblem]]:
    """The tests that run `target` and fail, and its failing examples."""
    document, span = target.document, target.span
    if syntax_error(document.text) or not document.path.is_relative_to(context.project.root):
        return None, []
    try:
        sandbox = await open_sandbox(context.project.root, context.settings.python)
    except NoSandboxError:
        return None, []  # The checks will say so.
    context.host.emit(Progress("Running the tests"))
    as_it_is = Submission.unchanged(document, span, intent, context)
    return await _tests(target, as_it_is, sandbox), await _examples(target, as_it_is, sandbox)


async def _examples(target: Target, as_it_is: Submission, sandbox: Sandbox) -> list[KnownProblem]:
    changed = {target.document.path: as_it_is.analysis.files[0]}
    if (suite := await asyncio.to_thread(examples_for, changed)) is None:
        return []
    report = await suite.run(sandbox, as_it_is, {}, suite.seconds)
    said = [
        describe(test, result)
        for test, result in report.results.items()
        if result.status == "failed" and split_id(test)
    ]
    await learn_from_output("\n".join(said), as_it_is.project, as_it_is.gateway)
    line = next((statement.head.start for statement in target.statements), target.span.start)
    return [KnownProblem(line, as_it_is.gateway.masked(text)) for text in said]


async def _tests(target: Target, as_it_is: Submission, sandbox: Sandbox) -> Failure | None:
    context, path, root = as_it_is.context, target.document.path, as_it_is.project.root
    if (suite := await tests_for(as_it_is, {path: as_it_is.analysis.files[0]})) is None:
        return None
    overlay = context.snapshot.overlay
    related = [NamedTest(file.path, name) for file in suite.files for name in file.only or [""]]
    files = [file.path for file in suite.files] or [
        *await asyncio.to_thread(find_suite, root, [path], overlay)
    ]
    own, stubs = _lines(target)
    runner = NamedRunner(context.project, sandbox)
    is_owed = (
        as_it_is.intent.tests_to_mend == "some" and context.project.mode_of("tests") == "block"
    )
    wanted = Failure(tuple(related), "one" if is_owed else "none", sources=(path,))
    report = await runner.run(wanted, overlay, watched={path: sorted(own | stubs)})
    failing: dict[NamedTest, Result] = {}
    for id_, result in report.results.items():
        ran = {line for _, line in report.lines.get(id_, ())}
        is_called = any(f"{name}() " in result.message for name in target.names)
        is_its_own = (ran & own or is_called) and not ran & stubs
        test = find_test(id_, files, root) if is_its_own and result.status == "failed" else None
        if test and result.kind not in NOT_THE_CODES_FAULT:
            failing[test] = result
    errors = "\n".join(result.message for result in failing.values())
    remedy = await asyncio.to_thread(grant_for, errors, root) if failing else ""
    if remedy or not failing:
        return None
    return await Reproducer(runner, context).explained(wanted, failing)


def _lines(target: Target) -> tuple[set[int], set[int]]:
    """The lines that show that `target` ran, and those of the file's other stubs, from 1."""
    heads, stubs = set[int](), set[int]()
    for statement in (own for own in walk(target.file.statements) if own.name and own.children):
        # A definition's first lines run when it is only defined.
        heads.update(range(statement.span.start + 1, statement.head.stop + 1))
        if statement.is_function and statement.is_stub and not statement.span.overlaps(target.span):
            stubs.update(range(statement.head.stop + 1, statement.span.stop + 1))
    return set(range(target.span.start + 1, target.span.stop + 1)) - heads, stubs
