"""Replies that are not simply the new code: two versions, diffs, corrections and stray marks."""

import difflib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from techlead.core.document import Span
from techlead.syntax.errors import SpliceError
from techlead.syntax.splice.blocks import is_answered
from techlead.syntax.splice.selection import splice
from tests.support.cli import AREA, RIGHT_AREA, fenced
from tests.syntax.test_splice import CART, LOOP, SUMMED, TALK, TOTAL, check, target_in

WRONG_AREA = AREA.replace("+", "-")
OLD_TOTAL = TOTAL.replace("sum", "len")
DOCUMENTED = AREA.replace(":\n", ':\n    """Area."""\n')
STOP = "def stop(db):\n    db.flush()\n    db.close()\n"
COMMITS = STOP.replace("flush", "commit")
GETTER = "@property\ndef x(self):\n    return self._x\n"
SETTER = "@x.setter\ndef x(self, value):\n    self._x = value\n"


def in_class(*members):
    lines = "\n".join(members).splitlines(keepends=True)
    return "class A:\n" + "".join(f"    {line}" if line.strip() else line for line in lines)


def refused(before, place, reply, message):
    with pytest.raises(SpliceError, match=message):
        splice(target_in(before, place), reply)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("before", "place", "old", "new", "after"),
    [
        (AREA, "area", AREA, RIGHT_AREA, RIGHT_AREA),
        (AREA, None, AREA, RIGHT_AREA, RIGHT_AREA),
        (AREA, "area", f"# Before\n{AREA}", f"# After\n{RIGHT_AREA}", RIGHT_AREA),
        (AREA, "area", RIGHT_AREA, RIGHT_AREA, RIGHT_AREA),
        (AREA, "area", AREA, DOCUMENTED, DOCUMENTED),
        (AREA, "area", AREA, f"@cache\n{AREA}", f"@cache\n{AREA}"),
        (DOCUMENTED, "area", AREA, RIGHT_AREA, DOCUMENTED.replace("+", "*")),
        (CART, "Cart.total", OLD_TOTAL, TOTAL, SUMMED),
        (CART, "Cart.total", CART, SUMMED, SUMMED),
        (CART, "Cart", CART, SUMMED, SUMMED),
        ("A = 1\nB = 2\n", Span(0, 1), "A = 1\n", "A: int = 3\n", "A: int = 3\nB = 2\n"),
    ],
)
def test_an_old_copy_is_left_out(before, place, old, new, after, order):
    check(before, place, fenced("\n\n".join([old, new][::order])), after)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("old", "new"),
    [(OLD_TOTAL, TOTAL), ("size = 1\n", "size = 2\n"), (GETTER, GETTER.replace("_x", "_y"))],
)
def test_an_old_copy_in_a_class_is_left_out(old, new, order):
    reply = fenced(in_class(*[old, new][::order], SETTER))
    check(in_class(old, SETTER), "A", reply, in_class(new, SETTER))


def test_repeated_code_stays_below_the_new_version_that_it_uses():
    old = "class Base:\n    size = 1\n\n\nclass Child(Base):\n    pass\n"
    new = old.replace("1", "2")
    check(old, None, fenced(f"{old}\n\n{new}"), new)


@pytest.mark.parametrize(
    ("before", "place", "code"),
    [
        (AREA, "area", f"{RIGHT_AREA}\n{WRONG_AREA}"),
        (AREA, None, f"{RIGHT_AREA}\n{AREA}\n{WRONG_AREA}"),
        (in_class(OLD_TOTAL), "A", in_class(TOTAL, TOTAL.replace("sum", "max"))),
        ("A = 1\nB = 2\n", Span(0, 1), "A = 3\nA = 4\n"),
    ],
)
def test_two_new_versions_are_refused(before, place, code):
    refused(before, place, fenced(code), "different versions")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (AREA, f"@overload\ndef area(w: int, h): ...\n@overload\ndef area(w: str, h): ...\n{AREA}"),
        (f"@dispatch(int)\n{AREA}", f"@dispatch(int)\n{AREA}@dispatch(str)\n{RIGHT_AREA}"),
        (in_class(GETTER), in_class(GETTER, SETTER)),
        (AREA, f"if FAST:\n    def area(w, h): return 0\nelse:\n    def area(w, h): 1\n{AREA}"),
        (AREA, f"{AREA}area = cache(area)\n"),
        (AREA, f"{AREA}plain = area\n{RIGHT_AREA}"),
        (AREA + WRONG_AREA, AREA + RIGHT_AREA),
        ("PATH = 'a'\n", "PATH = 'a'\nPATH = f'{PATH}/b'\n"),
        ("MODE = 1\n", "MODE = 1\nrun()\nMODE = 2\n"),
        ("MODE = 1\n", "MODE = 1\ndef run(mode=MODE):\n    return mode\nMODE = 2\n"),
        ("def f():\n    x = 1\n", "def f():\n    x = 1\n    x = 2\n"),
    ],
)
def test_a_name_that_is_rightly_defined_twice_stays_so(before, after):
    check(before, None, fenced(after), after)


@pytest.mark.parametrize("label", ["diff", "python", ""])
@pytest.mark.parametrize("place", ["stop", Span(1, 2), None])
@pytest.mark.parametrize(
    "diff",
    [
        "-    db.flush()\n+    db.commit()\n",
        "-db.flush()\n+db.commit()\n",
        "- db.flush()\n+ db.commit()\n",
        " def stop(db):\n-    db.flush()\n+    db.commit()\n     db.close()\n",
        "def stop(db):\n-   db.flush()\n+   db.commit()\n    db.close()\n",
        "--- a/app.py\n+++ b/app.py\n@@ -9 +9 @@\n-    db.flush()\n+    db.commit()\n",
    ],
)
def test_a_diff_is_applied(diff, place, label):
    check(STOP, place, f"```{label}\n{diff}```", COMMITS)


@pytest.mark.parametrize(
    "diff",
    [
        "     db.flush()\n+    db.commit()\n",
        "db.flush()\n+db.commit()\n",
        "def stop(db):\n    db.flush()\n+    db.commit()\n    db.close()\n",
        "  def stop(db):\n      db.flush()\n+     db.commit()\n",
        "+   db.commit()\n    db.close()\n",
    ],
)
def test_a_diff_that_only_adds_is_placed_by_its_context(diff):
    check(STOP, "stop", fenced(diff), STOP.replace("flush()\n", "flush()\n    db.commit()\n"))


def test_a_diff_fits_a_method_tabs_and_the_inside_of_brackets():
    diff = " def total(self):\n-    return len(self.prices)\n+    return sum(self.prices)\n"
    check(CART, "Cart.total", fenced(diff), SUMMED)
    check(CART.replace("    ", "\t"), "Cart.total", fenced(diff), SUMMED.replace("    ", "\t"))
    reply = fenced(" A = [\n-    1,\n+    2,\n ]\n")
    check("A = [\n    1,\n]\n", None, reply, "A = [\n    2,\n]\n")


@pytest.mark.parametrize(
    ("before", "place", "diff", "why"),
    [
        (STOP, "stop", "-    db.sync()\n+    db.commit()\n", "does not fit"),
        (STOP, Span(1, 2), "-    db.close()\n+    db.commit()\n", "does not fit"),
        (STOP, Span(1, 2), "+    db.commit()\n", "where its lines go"),
        (STOP + "    db.flush()\n", "stop", "-    db.flush()\n+    db.commit()\n", "several"),
        (STOP, "stop", "-    db.flush()\n+    db.commit(\n", "does not parse"),
        (STOP, "stop", "--- a/db.py\n+++ b/db.py\n-    db.flush()\n+    pass\n", "db.py"),
        (STOP, "stop", "def stop(db):\n    - db.flush()\n    + db.commit()\n", "without `\\+`"),
    ],
)
def test_a_diff_that_does_not_fit_in_one_way_is_refused(before, place, diff, why):
    refused(before, place, fenced(diff), why)


def test_whole_code_wins_over_a_diff_and_a_diff_over_an_example():
    diff = "```diff\n-    db.flush()\n+    db.commit()\n```"
    check(STOP, "stop", f"```diff\n-flush\n+commit\n```\nIn full:\n{fenced(COMMITS)}", COMMITS)
    for place in ("stop", Span(1, 2)):
        check(STOP, place, f"{diff}\nCall it so:\n```python\nstop(db)\n```", COMMITS)


lines = st.sampled_from(
    ["    a()\n", "    b = -1\n", "    if b:\n        a()\n", "    c = [\n        1,\n    ]\n"]
)
functions = st.lists(lines, min_size=1, max_size=6).map(lambda body: "def f():\n" + "".join(body))


@settings(max_examples=300)
@given(functions, functions, st.integers(0, 3), st.sampled_from(["diff", "python"]))
def test_a_real_diff_gives_its_new_text_or_is_refused(old, new, context, label):
    rows = difflib.unified_diff(old.splitlines(True), new.splitlines(True), n=context)
    try:
        after = splice(target_in(old, "f"), f"```{label}\n{''.join(rows)}```").change.after
    except SpliceError:
        return
    assert after == new


@pytest.mark.parametrize(
    ("before", "code"),
    [
        ("x\n", "-x\n"),
        ("x = 1\n", "x = (\n    a\n    - b\n    + c\n)\n"),
        ("x = [\n1,\n]\n", "x = [\n-1,\n]\n"),
        ("x = 1\n", "with raises(TypeError):\n    -x\n"),
        ("-x\n+x\n", "-x\n+x\ny = 1\n"),
        ('x = """\none\n"""\n', 'x = """\n- one\n- two\n"""\n'),
        ("x = 1\n", 'x = """\n@@ -1 +1 @@\n-    a\n+    b\n"""\n'),
    ],
)
def test_signs_in_real_code_are_no_diff(before, code):
    check(before, None, fenced(code), code)


@pytest.mark.parametrize(
    "reply",
    [
        f"{RIGHT_AREA}```",
        f"{RIGHT_AREA.rstrip()}```",
        f"{RIGHT_AREA}```\nThis multiplies the sides.",
        f"Here you are:\n\n{RIGHT_AREA}~~~\n",
        f"{RIGHT_AREA}```\nUse it so:\n```python\nprint(area(2, 3))\n```",
        f"{RIGHT_AREA}```\nIt gives:\n```\n6\n```",
        f"{AREA}```\n{RIGHT_AREA}```",
        f"{AREA}```\n{RIGHT_AREA}",
    ],
)
def test_a_fence_that_nothing_opened_ends_the_code(reply):
    check(AREA, "area", reply, RIGHT_AREA)


def streamed(target, reply, at_once=False):
    """As much of `reply` as is read before the stream is stopped."""
    starts = (reply[:length] for length in range(len(reply)))
    return next((text for text in starts if is_answered(target, text, at_once=at_once)), reply)


@pytest.mark.parametrize(
    "prose",
    [
        "Wait, that subtracts. Corrected:",
        "Oops:",
        "That's wrong. It should be:",
        "**Correction:**",
        "Actually, the sides have to be multiplied:",
        f"Sorry, I misread the request.{TALK}{TALK}\nOnce more:",
        "This takes one side from the other, which, now that I read the request once more, was my "
        "mistake. Here is the fixed version:",
    ],
)
def test_a_correction_is_waited_for_and_wins(prose):
    reply = f"{fenced(WRONG_AREA)}\n{prose}\n{fenced(RIGHT_AREA)}{TALK}{TALK}"
    read = streamed(target_in(AREA, "area"), reply)
    assert read != reply
    check(AREA, "area", read, RIGHT_AREA)


def test_a_slow_model_is_stopped_at_its_first_word_unless_that_is_one_of_doubt():
    target = target_in(AREA, "area")
    assert streamed(target, fenced(RIGHT_AREA) + TALK, at_once=True).endswith("```\nThis ")
    reply = f"{fenced(WRONG_AREA)}\nWait, that subtracts:\n{fenced(RIGHT_AREA)}{TALK}"
    check(AREA, "area", streamed(target, reply, at_once=True), RIGHT_AREA)


@pytest.mark.parametrize(
    ("prose", "code"),
    [
        ("", WRONG_AREA),
        ("Alternatively:", WRONG_AREA),
        ("That is the corrected code. With a minus it would be:", WRONG_AREA),
        ("Actually, if you prefer the difference:", WRONG_AREA),
        ("A common mistake is:", WRONG_AREA),
        ("It does not wait, and neither does this:", WRONG_AREA),
        ("I corrected this:", AREA),
        ("Oops, I forgot to show it at work:", "print(area(2, 3))\n"),
    ],
)
def test_a_later_block_that_corrects_nothing_does_not_win(prose, code):
    check(AREA, "area", f"{fenced(RIGHT_AREA)}\n{prose}\n{fenced(code)}", RIGHT_AREA)


def test_statements_and_diffs_are_corrected_too():
    first, second, after = fenced("n += 3\n"), fenced("n += 1\n"), LOOP.replace("2", "1")
    check(LOOP, Span(4, 5), f"{first}\nOops:\n{second}", after)
    check(LOOP, Span(4, 5), f"{second}\nTo use the corrected code:\n{first}", after)
    first, second = (fenced(f"-n += 2\n+n += {step}\n") for step in (3, 1))
    check(LOOP, "count", f"{first}\nOops:\n{second}", after)


def test_a_correction_keeps_what_it_uses_of_the_first_block():
    first = f"import math\nimport os\n\nSCALE = 2\nSPARE = 3\n\n{WRONG_AREA}"
    second = "def area(w, h):\n    return math.prod([w, h, SCALE])\n"
    reply = f"{fenced(first)}\nOops:\n{fenced(second)}"
    check(AREA, "area", reply, f"import math\n\nSCALE = 2\n\n\n{second}")


def test_a_correction_of_only_a_part_is_refused():
    reply = f"{fenced(CART.replace('len', 'max'))}\nOops:\n{fenced(TOTAL)}"
    refused(CART, "Cart", reply, "only a part")


@pytest.mark.parametrize("place", ["area", None])
@pytest.mark.parametrize(
    "comment",
    ["# app.py", "# File: pkg/app.py", "# filename: C:\\pkg\\app.py", "# --- app.py ---\n"],
)
def test_a_comment_that_names_the_file_is_left_out(comment, place):
    check(AREA, place, fenced(f"{comment}\n{RIGHT_AREA}"), RIGHT_AREA)
    quote = fenced(f"{comment}\n{AREA}")
    check(AREA, place, f"{quote}\nbecomes\n{fenced(RIGHT_AREA)}", RIGHT_AREA)


@pytest.mark.parametrize("place", ["area", None])
def test_a_file_keeps_its_own_name_once_and_other_comments_stay(place):
    check(f"# app.py\n{AREA}", place, fenced(f"# app.py\n{RIGHT_AREA}"), f"# app.py\n{RIGHT_AREA}")
    commented = f"# Called from main.py\n{RIGHT_AREA}"
    check(AREA, place, fenced(commented), commented)
