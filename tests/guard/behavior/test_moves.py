"""Edits whose effect no input may show are read from the trees."""

from textwrap import indent

import pytest

from techlead.guard.checks.behavior.plan import plan_comparison
from techlead.guard.checks.behavior.unobserved import unobserved_edits


@pytest.fixture
def gaps(submit):
    def read(old, new):
        texts = (f"class Box:\n  def f(self, a):\n{indent(body, '    ')}\n" for body in (old, new))
        submission = submit(*texts)
        return unobserved_edits(plan_comparison(submission.analysis.of(submission.change)))

    return read


@pytest.mark.parametrize(
    ("old", "new", "edit"),
    [
        (
            "with self.lock:\n  n = self.n\n  self.m = n",
            "n = self.n\nwith self.lock:\n  self.m = n",
            "moving `self.n` out of `with self.lock`",
        ),
        ("a.commit()\na.send()", "a.send()\na.commit()", "putting `a.send()` before `a.commit()`"),
        ("try:\n  a.run()\nfinally:\n  a.end()", "a.run()\na.end()", "dropping a `finally`"),
        ("return cls(a)", "return Box(a)", "calling `Box` for `cls`, which may be a subclass"),
        ("return a.created < 5", "return a.updated < 5", "`updated` for `created`"),
        ("return a < self.n", "return a <= self.n", "another operator"),
        ("return a.fetch(timeout=a.limit)", "return a.fetch()", "dropping `timeout=`"),
        ("return a.x and a.y and not a.z", "return a.x and a.y", "dropping `not a.z`"),
        ("return a.run(a.x, self)", "return a.run(a.x)", "dropping `self`"),
        ("return self.env.concat(a)", "return concat(a)", "calling `concat` for `self.env.concat`"),
        ("a.wait(30)", "a.wait(60)", "dropping `30` and adding `60`"),
        (
            "while a:\n  a.pop().end()",
            "for b in a:\n  b.end()\na.clear()",
            "taking the items of `a` from the other end",
        ),
        (
            "self.a = a or self.b",
            "self.a = self.b if a is None else a",
            "testing `a` for `None`, and not for its truth",
        ),
        (
            "try:\n  yield from a\nexcept TypeError:\n  yield a",
            "try:\n  b = iter(a)\nexcept TypeError:\n  yield a\nelse:\n  yield from b",
            "moving `yield from` out of the `try` that catches `TypeError`",
        ),
    ],
)
def test_a_risky_edit_is_named(gaps, old, new, edit):
    assert gaps(old, new) == [f"no input showed the effect of {edit}"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("if a:\n  a.on()\nelse:\n  a.off()", "if not a:\n  a.off()\nelse:\n  a.on()"),
        ("x = a.read()\nreturn a.parse(x)", "return a.parse(a.read())"),
        ("with a.lock:\n  n = a.read()\nreturn n", "with a.lock:\n  return a.read()"),
        ("return a.get(self, None)", "return a.get(self)"),
        ("msg = 'no'\nraise KeyError(msg)", "raise KeyError('no')"),
        ("a.wait(86400)", "a.wait(24 * 60 * 60)"),
        ("return 'n: {}'.format(a)", "return f'n: {a}'"),
        ("return a < self.n", "return self.n > a"),
        ("self.a = a or self.b", "self.a = a if a else self.b"),
        (
            "try:\n  n = a.read()\n  return n\nexcept OSError:\n  return 0",
            "try:\n  n = a.read()\nexcept OSError:\n  return 0\nreturn n",
        ),
    ],
)
def test_a_plain_refactoring_is_not(gaps, old, new):
    assert gaps(old, new) == []


def test_a_coroutine_that_becomes_a_plain_function_is_named(submit):
    submission = submit("async def f(a):\n    return a\n", "def f(a):\n    return a\n")
    plan = plan_comparison(submission.analysis.of(submission.change))
    assert unobserved_edits(plan) == ["no input showed the effect of dropping `async`"]
