"""Finding the code that a place in a file means."""

from pathlib import Path

import pytest

from techlead.core.document import Document, Span
from techlead.core.errors import ConflictError, InputError
from techlead.core.request import Cursor, Symbol
from techlead.syntax.target import find_target, move_target

SOURCE = """\
import os

class Cart:
    rate = 2

    @cache
    def total(self):
        if self.a:
            x = (1,
                 2)
        else:
            x = 3
        # why
        return x

def free(): return 1
"""


def document(text=SOURCE):
    return Document(Path("/project/app.py"), text)


@pytest.mark.parametrize(
    ("place", "lines"),
    [
        (None, (0, 16)),
        (Cursor(0), (0, 1)),
        (Cursor(3), (2, 14)),
        (Cursor(5), (5, 14)),
        (Cursor(9), (5, 14)),
        (Cursor(12), (5, 14)),
        (Symbol("Cart.total"), (5, 14)),
        (Symbol("total"), (5, 14)),
        (Symbol("free"), (15, 16)),
        (Span(6, 7), (5, 14)),
        (Span(9, 10), (8, 10)),
        (Span(10, 12), (7, 12)),
        (Span(7, 9), (7, 12)),
        (Span(12, 13), (12, 13)),
        (Span(12, 15), (12, 14)),
    ],
)
def test_a_place_becomes_whole_statements(place, lines):
    assert find_target(document(), place).span == Span(*lines)


def test_some_actions_take_the_whole_function():
    assert find_target(document(), Span(11, 12), whole_definitions=True).span == Span(5, 14)


def test_overloads_are_one_target_and_namesakes_are_not():
    overloads = "@overload\ndef f(x): ...\n@overload\ndef f(y): ...\ndef f(z):\n    return z\n"
    assert find_target(document(overloads), Symbol("f")).span == Span(0, 6)
    with pytest.raises(InputError, match="use :2-2 or :4-4"):
        find_target(document("if a:\n    def f(): 1\nelse:\n    def f(): 2\n"), Symbol("f"))


@pytest.mark.parametrize("place", [Cursor(1), Cursor(16), Span(1, 2)])
def test_no_code_there(place):
    with pytest.raises(InputError, match="select some"):
        find_target(document(), place)


@pytest.mark.parametrize(
    ("old", "new", "start"),
    [
        ("import os\n", "import os\nimport sys\n", 6),
        ("    rate = 2\n\n", "", 3),
        ("def free", "def other", 5),
        ("    @cache\n", "    @cache\n    def first(self): pass\n\n    @cache\n", 8),
    ],
)
def test_typing_elsewhere_moves_the_target(old, new, start):
    target = find_target(document(), Symbol("total"))
    assert move_target(target, document(SOURCE.replace(old, new))).span == Span(start, start + 9)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("x = 3", "x = 4"),
        ("# why", "# why not"),
        ("    @cache\n", "    @trace\n    @cache\n"),
        ("return x\n", "return x\n        more()\n"),
    ],
)
def test_typing_inside_is_a_conflict(old, new):
    target = find_target(document(), Symbol("total"))
    with pytest.raises(ConflictError):
        move_target(target, document(SOURCE.replace(old, new)))
