"""Tests and examples that a change deletes, skips or thins out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from techlead.core.changes import FileChange
from techlead.guard.checks.shape.permission import permissions
from techlead.guard.submission import Submission
from techlead.syntax.assertions import count_assertions, is_test
from techlead.syntax.losses.compare import compare
from techlead.syntax.outline import Statement, outline, walk

_SKIPS = re.compile(r"\b(?:skip|skipIf|skipif|skipUnless|skipTest|xfail|expectedFailure)\b")


@dataclass(frozen=True)
class Weakening:
    line: int
    """From 0."""
    message: str
    test: str = ""
    """The name of the test, if it is one that lost code. A skip loses none."""


def weakened_tests(change: FileChange) -> Iterator[Weakening]:
    old, new = (
        {name: test for name, test in outline(text).definitions() if is_test(test)}
        for text in (change.before.text, change.after)
    )
    bodies = {_body(test) for name, test in new.items() if name not in old}
    if len(skips := _wider_skips(change.after)) > len(_wider_skips(change.before.text)) and old:
        yield Weakening(skips[-1].span.start, "A whole class or file of tests is now skipped")
    for name, was in old.items():
        now = new.get(name)
        if now is None:
            if _body(was) not in bodies:
                yield Weakening(change.new_span.start, f"The test `{name}` was deleted", name)
        elif _count(_SKIPS, now) > _count(_SKIPS, was):
            yield Weakening(now.head.start, f"The test `{name}` is now skipped")
        elif _assertions(now) < _assertions(was):
            yield Weakening(now.head.start, f"The test `{name}` lost an assertion", name)


def is_asked_for(weakening: Weakening, submission: Submission, change: FileChange) -> bool:
    """Whether the request mentions the very tests or assertions that went."""
    others = [other for other in submission.changes if other is not change]
    verdicts = [
        permission
        for loss, permission in permissions(compare(change, others), submission.intent).items()
        if (loss.kind == "assertion" and loss.owner == weakening.test and loss.fate != "edited")
        or (loss.kind == "definition" and f"{weakening.test}.".startswith(f"{loss.text}."))
    ]
    return bool(verdicts) and all(permission == "asked" for permission in verdicts)


def _wider_skips(text: str) -> list[Statement]:
    top = outline(text).statements
    marks = [mark for each in top if each.is_class for mark in each.decorators]
    marks += [each for each in walk(top) if each.bound_name == "pytestmark"]
    return [each for each in marks if _SKIPS.search(each.code)]


def _body(test: Statement) -> tuple[object, ...]:
    return tuple(each.key for each in test.children)


def _assertions(test: Statement) -> int:
    return count_assertions((*test.decorators, *test.children))


def _count(pattern: re.Pattern[str], test: Statement) -> int:
    return sum(bool(pattern.search(each.code)) for each in (*test.decorators, *walk(test.children)))
