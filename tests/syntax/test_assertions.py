"""Which of a test's assertions count."""

import pytest

from techlead.syntax.assertions import count_assertions
from techlead.syntax.outline import outline

REAL = ("assert 1 in f()", "assert 1 == len(x)", "assert 'a' == f()", "self.fail('no')")
EMPTY = (
    "assert 1",
    "assert True, 'x'",
    "assert 'ok'",
    "assert '''ok'''",
    "assert x == x",
    "assert f() or True",
    "f()",
)


@pytest.mark.parametrize("line", REAL + EMPTY)
def test_only_what_can_fail_counts(line):
    [test] = outline(f"def test_f():\n    {line}\n").statements
    assert count_assertions(test.children) == (line in REAL)
