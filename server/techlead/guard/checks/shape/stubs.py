"""Work that a change leaves undone: stubs, `...` and notes to the reader. Part of `shape`."""

import re
from collections.abc import Iterator

from techlead.core.evidence import Finding, Severity
from techlead.guard.submission import Submission
from techlead.syntax.outline import Statement, walk

_LEFT_TO_THE_READER = re.compile(
    r"\b(?:your|add|put|insert|write) (?:\w+ ){0,2}(?:code|logic|implementation) here"
    r"|\b(?:code|logic|implementation) goes here|\btodo\W+implement",
    re.IGNORECASE,
)
TO_DO = re.compile(r"\b(?:TODO|FIXME|XXX)\b")
_MAY_BE_EMPTY = re.compile(r"abstract|overload")


def find_stubs(submission: Submission) -> Iterator[Finding]:
    yield from _notes(submission)
    old, new = (_bare_ellipses(side.statements) for side in (submission.old, submission.new))
    if len(new) > len(old):
        yield submission.finding_at("error", new[-1], "Code is left out at `...`")
    yield from _stubs(submission)


def _notes(submission: Submission) -> Iterator[Finding]:
    """Comments that stand for code that was never written, which no tree can show to be missing."""
    old_comments = {line.comment.strip() for line in submission.old.lines}
    for number, line in enumerate(submission.new.lines, submission.change.new_span.start):
        comment = line.comment.strip()
        if comment in old_comments:
            continue
        if line.code.strip() in ("", "...", "pass") and _LEFT_TO_THE_READER.search(comment):
            yield submission.finding("error", number, f"Code is left out at `{comment}`")
        elif TO_DO.search(comment) and submission.intent.by_model:
            yield submission.finding("warning", number, f"Work is left to do: `{comment}`")


def _bare_ellipses(statements: tuple[Statement, ...]) -> list[Statement]:
    """Each `...` that is not the whole body of a definition; `_stubs` judges those."""
    bodies = {part for each in walk(statements) if each.is_stub for part in each.children}
    return [each for each in walk(statements) if each.code == "..." and each not in bodies]


def _stubs(submission: Submission) -> Iterator[Finding]:
    if submission.intent.may_go.bodies:
        return
    old = dict(submission.old.definitions())
    new = dict(submission.new.definitions())
    for name, definition in new.items():
        was = old.get(name)
        owner = new.get(name.rpartition(".")[0])
        if not definition.is_stub or (owner and "Protocol" in owner.code):
            continue
        if any(_MAY_BE_EMPTY.search(each.code) for each in definition.decorators):
            continue
        if was and not was.is_stub:
            yield submission.finding_at("error", definition, f"The body of `{name}` became a stub")
        elif not was and definition.is_function and submission.intent.action.adds != "tests":
            severity: Severity = "error" if submission.intent.by_model else "warning"
            yield submission.finding_at(severity, definition, f"The new `{name}` is only a stub")
    old_code, new_code = ([*walk(side.statements)] for side in (submission.old, submission.new))
    did_something = not all(each.is_placeholder or each.is_string for each in old_code)
    if (
        did_something
        and not old
        and all(each.is_placeholder or each.is_string for each in new_code)
    ):
        intent = submission.intent
        is_wanted = not intent.by_model or any(
            mention.treatment == "remove" for mention in intent.may_go.mentions
        )
        line = submission.change.new_span.start
        yield submission.finding("warning" if is_wanted else "error", line, "No code is left")
