"""Recognizing tests, and the assertions in them that can fail."""

import re
from collections.abc import Iterable

from techlead.syntax.outline import Statement, walk

_ASSERTS = re.compile(r"assert|\braises\b|\bwarns\b|\bfail\(")
_OF_A_CONSTANT = re.compile(r'assert\s+(?:True|1|"+)\s*(?:,|$)')
_ALWAYS_HOLDS = re.compile(r"\bor\s+True\b|assertTrue\(True\)|assert (.+) == \1$")


def count_assertions(statements: Iterable[Statement]) -> int:
    # The code hides what strings hold, so only the source shows whether two sides are the same.
    return sum(
        bool(_ASSERTS.search(statement.code))
        and not (_OF_A_CONSTANT.search(statement.code) or _ALWAYS_HOLDS.search(statement.source))
        for statement in walk(statements)
    )


def is_test(statement: Statement) -> bool:
    return statement.is_function and (statement.name or "").startswith("test")
