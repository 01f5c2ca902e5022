"""Exported tasks are read back with a Markdown parser, as a viewer would read them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from techlead.agents.tasks.documents import described, exported
from techlead.core.tasks import Objective, Task

MARKDOWN = MarkdownIt("commonmark").enable(["strikethrough", "table"])


def shown(markdown):
    """The text of each heading, paragraph and item, with any markup in it named in braces."""
    return [
        "".join(part.content if part.type == "text" else f"{{{part.type}}}" for part in parts)
        for token in MARKDOWN.parse(markdown)
        if (parts := token.children)
    ]


@pytest.mark.parametrize("title", ["Return List<int>", "Mend __init__", "1. Take *args, **kwargs"])
def test_markup_in_a_title_or_an_objective_is_text(tasks, script, title):
    script.files, script.creations = {}, []
    tasks("new", title, "--first", title)
    assert shown(tasks("export")["text"]) == [title, "Not done", f"{title} (open)"]
    tasks("run", "--steps", 1)
    assert shown(tasks("export")["text"])[:2] == [title, title]
    assert shown(tasks("show", 1)["text"])[0] == f"Task 1: {title}"


pieces = st.sampled_from([*"_*`<>[]()!#-+~\\&;.|= a1é", "__", "&amp;", "<b>", "1.", "---"])
titles = st.lists(pieces, max_size=8).map(lambda parts: " ".join("".join(parts).split()))


@settings(max_examples=1000)
@given(titles.filter(bool))
def test_any_title_is_shown_as_it_was_typed(title):
    tasks = [Task(1, 1, title, "done", files=("app.py",)), Task(2, 1, title)]
    markdown = exported(Objective(1, title), tasks, {1: "+x"})
    assert shown(markdown) == [title, title, "Done.", "Not done", f"{title} (open)"]


def test_an_ordinary_title_gets_no_backslash():
    title = "Add to_csv (v2.1) for Q&A - see #12, in C#"
    assert exported(Objective(1, title), [], {}) == f"# {title}\n"


def test_paths_and_evidence_are_text_and_keep_their_code_spans():
    task = Task(
        1,
        1,
        "Mend it",
        "failed",
        reason="It fails in <module>.",
        about="It is about pkg/__init__.py:1:\n```python\n__all__ = []\n```",
        checks=(("ruff", "failed", "__init__.py: `__all__` is undefined."),),
        recalled_sources=(("pkg/__main__.py:3", ""),),
    )
    markdown = described(task, "")
    assert shown(markdown)[1:5] == [
        "Failed. It fails in <module>.",
        "It is about pkg/__init__.py:1:",
        "ruff failed: __init__.py: {code_inline} is undefined.",
        "Recalled: pkg/__main__.py:3.",
    ]
    assert "`__all__` is" in markdown
    assert "```python\n__all__ = []\n```" in markdown
