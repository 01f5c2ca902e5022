"""Merging a reply's definitions into a file."""

from pathlib import Path

import pytest

from techlead.core.document import Document
from techlead.syntax.errors import SpliceError
from techlead.syntax.splice.definitions import merge_definitions
from tests.support.cli import fenced

ONE, TWO = "def one():\n    return 1\n", "def two():\n    return 2\n"
MAIN = 'if __name__ == "__main__":\n    one()\n'
CART = "class Cart:\n    def total(self):\n        return 1\n"


@pytest.mark.parametrize(
    ("before", "answer", "after"),
    [
        ("", f"{ONE}\nx = one()\nprint(x)\n", ONE),
        (ONE, ONE.replace("1", "3"), ONE.replace("1", "3")),
        (f"{ONE}\n\n{MAIN}", TWO, f"{ONE}\n\n{TWO}\n\n{MAIN}"),
        (CART, "def total(self):\n    return 2\n", CART.replace("1", "2")),
        (CART, "def total(rows):\n    return 2\n", f"{CART}\n\ndef total(rows):\n    return 2\n"),
        (ONE, "KNOWN = {}\nKNOWN[1] = one\n", f"{ONE}\n\nKNOWN = {{}}\nKNOWN[1] = one\n"),
        ("X = 1  \r\n", TWO, "X = 1  \r\n" + f"\n\n{TWO}".replace("\n", "\r\n")),
    ],
)
def test_definitions_find_their_places(before, answer, after):
    assert merge_definitions(Document(Path("app.py"), before), fenced(answer)) == after


@pytest.mark.parametrize("answer", ["print(1)\n", "def fresh(self):\n    return 1\n"])
def test_what_has_no_place_is_refused(answer):
    with pytest.raises(SpliceError):
        merge_definitions(Document(Path("app.py"), CART), fenced(answer))
