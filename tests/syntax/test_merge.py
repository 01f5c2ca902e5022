"""Carrying a change over to a file that was edited since."""

from pathlib import Path

import pytest

from techlead.core.document import Document
from techlead.core.errors import ConflictError
from techlead.syntax.merge import carried_over, whole_file_change


def merged(base, ours, theirs):
    def document(letters):
        return Document(
            Path("app.py"),
            "".join(f"{letter}\n" for letter in letters or ""),
            exists=letters is not None,
        )

    change = whole_file_change(document(base), document(ours).text)
    return carried_over(change, document(theirs)).after.replace("\n", "")


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "result"),
    [
        ("abcd", "aBcd", "xabcD", "xaBcD"),
        ("abcd", "Nabcd", "abcD", "NabcD"),
        ("abcd", "abcdN", "xabcd", "xabcdN"),
        ("abcde", "bcdE", "abXde", "bXdE"),
        (None, "a", None, "a"),
    ],
)
def test_edits_elsewhere_are_kept(base, ours, theirs, result):
    assert merged(base, ours, theirs) == result


@pytest.mark.parametrize(
    ("base", "ours", "theirs"),
    [
        ("abc", "aBc", "aXc"),
        ("abc", "aNbc", "aXbc"),
        ("abc", "aBc", None),
        (None, "a", "x"),
        ("ab", "abN", "abX"),
    ],
)
def test_edits_in_the_same_place_conflict(base, ours, theirs):
    with pytest.raises(ConflictError):
        merged(base, ours, theirs)


def test_a_change_is_not_moved_to_an_identical_line_or_made_twice():
    gross, net = (f"def {name}(x):\n    return x\n" for name in ("gross", "net"))
    change = whole_file_change(
        Document(Path("app.py"), gross + net), gross.replace("x\n", "x * 2\n") + net
    )
    with pytest.raises(ConflictError):
        carried_over(change, Document(Path("app.py"), net + gross))
    with pytest.raises(ConflictError):
        merged("abc", "abbc", "xabbc")
