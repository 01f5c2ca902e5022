"""Tests and examples that a change deletes, skips or thins out."""

import re
from collections.abc import Iterator

from techlead.core.changes import FileChange
from techlead.syntax.assertions import count_assertions, is_test
from techlead.syntax.outline import Statement, outline, walk

_SKIPS = re.compile(r"\b(?:skip|skipIf|skipif|skipUnless|skipTest|xfail|expectedFailure)\b")


def weakened_tests(change: FileChange) -> Iterator[tuple[int, str]]:
    """The line, from 0, and what happened there."""
    old, new = (
        {name: each for name, each in outline(text).definitions() if is_test(each)}
        for text in (change.before.text, change.after)
    )
    bodies = {_body(each) for name, each in new.items() if name not in old}
    if len(skips := _wider_skips(change.after)) > len(_wider_skips(change.before.text)) and old:
        yield skips[-1].span.start, "A whole class or file of tests is now skipped"
    for name, was in old.items():
        now = new.get(name)
        if now is None:
            if _body(was) not in bodies:
                yield change.new_span.start, f"The test `{name}` was deleted"
        elif _count(_SKIPS, now) > _count(_SKIPS, was):
            yield now.head.start, f"The test `{name}` is now skipped"
        elif _assertions(now) < _assertions(was):
            yield now.head.start, f"The test `{name}` lost an assertion"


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
