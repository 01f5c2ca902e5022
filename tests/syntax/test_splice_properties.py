import ast
import inspect
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from techlead.core.changes import FileChange, find_hunks
from techlead.core.document import Document, Span, split_lines
from techlead.core.errors import InputError
from techlead.core.request import Symbol
from techlead.syntax.errors import SpliceError
from techlead.syntax.fences import fence
from techlead.syntax.splice.selection import splice
from techlead.syntax.target import find_target

PATH = Path("/project/app.py")
STATEMENTS = [
    "x = 1",
    "x = 'é😀\u2028'  # note",
    "x = [\n\t1,\n\t2,\n]",
    "x = '''~\n  keep\n\n```\n~'''",
    "x = 1 + \\\n\t2",
    "if x:\n\ty = '#'\nelse:\n\ty = 2",
    "for x in y:\n\t# each\n\twhile x:\n\t\tbreak",
    "def inner():\n\t'''Doc.\n\n\tMore.\n\t'''\n\treturn 1",
]
bodies = st.lists(st.sampled_from(STATEMENTS), min_size=1, max_size=4)
units = st.sampled_from(["    ", "  ", "\t"])


def function(body, unit, depth):
    """`def f` with `body`. Tabs in it mark levels, and `~` the ends of a multi-line string."""
    lines, in_string = [f"{unit * depth}def f(x, y):"], False
    for line in "\n".join(body).split("\n"):
        moves = line and not in_string
        lines.append(unit * (depth + 1) + line.replace("\t", unit) if moves else line)
        in_string ^= "~" in line
    return "\n".join(lines) + "\n"


def meaning(source):
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and ast.get_docstring(node):
            node.body[0].value.value = inspect.cleandoc(node.body[0].value.value)
    return ast.dump(tree)


@settings(max_examples=300)
@given(bodies, bodies, units, units, st.integers(0, 2), st.integers(0, 2), st.data())
def test_a_splice_means_the_reply_and_keeps_all_other_bytes(
    old, new, unit, reply_unit, depth, reply_depth, data
):
    newline = data.draw(st.sampled_from(["\n", "\r\n", "\r"]))
    above = "# é\u0085 \n\f\n" + "".join(f"{unit * n}class C{n}:\n" for n in range(depth))
    below = data.draw(st.sampled_from(["", "\n\nz = 1  \n", "z = 1"]))
    before = (above + function(old, unit, depth) + below).replace("\n", newline)
    target = find_target(Document(PATH, before), Symbol("f"))

    reply = fence(function(new, reply_unit, reply_depth))
    after = splice(target, reply, keep_comments=False).change.after

    assert after.startswith(above.replace("\n", newline))
    assert after.endswith(below.replace("\n", newline))
    assert {line[len(line.rstrip("\r\n")) :] for line in split_lines(after)} <= {newline, ""}
    assert meaning(after) == meaning(above + function(new, unit, depth) + below)


junk = st.lists(
    st.sampled_from(
        [
            *(
                "```",
                "```python",
                "\n",
                "\n",
                "\n",
                "    ",
                "\t",
                "\r",
                "\f",
                "\\",
                "#",
                "@",
                "...",
            ),
            *("def f(x):", "class C:", "else:", "x = 1", "import os", "print(f(1))", "pass"),
            *("(", ")", "'", '"""', "<think>", "</think>", "Sure."),
        ]
    ),
    max_size=25,
).map("".join)


@settings(max_examples=1500)
@given(junk, junk, st.integers(0, 8), st.integers(1, 3))
def test_any_reply_on_any_text_is_placed_or_refused(text, reply, start, length):
    document = Document(PATH, f"class C:\n    def f(x):\n        x = 1\n{text}")
    try:
        target = find_target(document, Span(start, start + length))
        change = splice(target, f"```python\n{reply}").change
    except (InputError, SpliceError):
        return
    below = "".join(document.lines[target.span.stop :])
    assert change.after.endswith(below)


@given(st.lists(st.sampled_from("abc")), st.lists(st.sampled_from("abc")))
def test_hunks_turn_one_text_into_the_other(old, new):
    result = list(old)
    for hunk in reversed(find_hunks(old, new)):
        result[hunk.old.start : hunk.old.stop] = new[hunk.new.start : hunk.new.stop]
    assert result == new
    before, after = ("".join(f"{line}\n" for line in lines) for lines in (old, new))
    change = FileChange(Document(PATH, before), after, Span(0, len(old)), Span(0, len(new)))
    for number, line in enumerate(new):
        assert change.touches(number) or old[change.line_before(number)] == line
