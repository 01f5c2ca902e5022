"""Cutting files into chunks for the index."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from techlead.core.document import split_lines
from techlead.retrieval.chunks import chunks_of
from techlead.retrieval.words import terms_of

PYTHON = '''\
"""A module.

def not_code():
"""
import os

# About Shop.
@register(
    name="shop",
)
class Shop:
    tax = 2

    @property
    async def total(
        self,
    ):
        @cache
        def inner():
            pass
# at the margin
        return 1

    class Meta:
        def deep(self): ...

LIMIT = 3

def broken(:
    return "
def after(): pass
'''
MARKDOWN = """\
Intro

# Title
## Install
```sh
# not a heading
```

Usage
-----
Run it.
"""
RST = """\
=====
Title
=====
Text.

Part
~~~~
More.
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("file", "text", "expected"),
    [
        (
            "a.py",
            PYTHON,
            [
                ("", 0, 5),
                ("Shop", 6, 12),
                ("Shop.total", 13, 22),
                ("Shop.Meta", 23, 24),
                ("Shop.Meta.deep", 24, 25),
                ("", 26, 27),
                ("broken", 28, 30),
                ("after", 30, 31),
            ],
        ),
        ("a.md", MARKDOWN, [("", 0, 1), ("Install", 2, 7), ("Usage", 8, 11)]),
        ("a.rst", RST, [("Title", 0, 4), ("Part", 5, 8)]),
        ("a.txt", ("word\n" * 40 + "\n") * 2, [("", 0, 40), ("", 41, 81)]),
        ("a.py", "\n \n", []),
    ],
    ids=["python", "markdown", "rst", "paragraphs", "blank"],
)
def test_where_it_cuts(file, text, expected, line_end):
    chunks = chunks_of(file, text.replace("\n", line_end))
    assert [(c.name, c.span.start, c.span.stop) for c in chunks] == expected


def test_no_chunk_is_too_long_for_a_prompt():
    text = "def f():\n" + f"    x = '{'a' * 200}'\n" * 100 + "y" * 50_000
    assert max(len(chunk.text) for chunk in chunks_of("a.py", text)) <= 2401


PIECES = ["def f():", "class C:", "@d", "# c", "    ", "'''", "x", "===", "```", "\f", "\r", "\\"]


@given(
    st.sampled_from(["a.py", "a.md", "a.rst"]),
    st.lists(st.sampled_from([*PIECES, "\n", "\n", "\n", "\n"]), max_size=40).map("".join),
)
def test_each_line_with_text_is_in_one_chunk(file, text):
    chunks = chunks_of(file, text)

    for number, line in enumerate(split_lines(text)):
        assert not line.strip() or sum(number in chunk.span for chunk in chunks) == 1
    assert all(c.text.rstrip("\n") == c.span.cut(text).rstrip("\n") for c in chunks)


def test_a_question_loses_its_fillers_and_an_identifier_is_also_a_phrase():
    assert terms_of("Where is HTTPAdapter?") == ['"http adapter"', '"http"', '"adapter"']
