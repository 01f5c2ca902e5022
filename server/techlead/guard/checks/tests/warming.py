"""Running the tests on the old code while the model writes, so that the check finds the result."""

import asyncio
import contextlib
from dataclasses import replace

from techlead.core.document import split_lines
from techlead.core.errors import TechLeadError
from techlead.guard.checks.tests.comparing import baseline
from techlead.guard.checks.tests.suites import tests_for
from techlead.guard.submission import CheckCache, Submission
from techlead.sandbox import NoSandboxError, open_sandbox
from techlead.syntax.merge import whole_file_change


async def warm_tests(as_it_is: Submission) -> None:
    """The check meets any trouble again, and runs them anew if the change reaches further."""
    context = as_it_is.context
    if context.settings.base_url is None:
        return  # The embedded model needs every core.
    with contextlib.suppress(NoSandboxError, TechLeadError):
        if submission := await asyncio.to_thread(_with_edited_body, as_it_is):
            [file] = submission.analysis.files
            tests = await tests_for(submission, {file.path: file})
            # A small model most likely runs on this machine too.
            if tests and not (await context.gateway.profile("writer")).is_slow:
                sandbox = await open_sandbox(context.project.root, context.settings.python)
                if sandbox.is_sealed:
                    await baseline(tests, sandbox, submission)


def _with_edited_body(as_it_is: Submission) -> Submission | None:
    """A change like most that are made of one function, for which the same tests are chosen."""
    change = as_it_is.change
    source = as_it_is.analysis.of(change).old
    if not source.parses or change.before.path.suffix != ".py":
        return None
    span, lines = change.old_span, split_lines(source.text)
    selected = [
        function
        for function in source.symbols.functions.values()
        if function.lineno <= span.stop and span.start < (function.end_lineno or 0)
    ]
    if len(selected) != 1 or not selected[0].body:
        return None
    first = selected[0].body[0]
    margin = lines[first.lineno - 1][: first.col_offset]
    if margin.strip():
        return None
    lines.insert(first.lineno - 1, f"{margin}assert True\n")
    edited = whole_file_change(change.before, "".join(lines))
    return replace(as_it_is, change=edited, cache=CheckCache())
