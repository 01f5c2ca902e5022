"""Each case gives a file, a place in it, the model's code, and the file that should result."""

from pathlib import Path

import pytest

from techlead.core.document import Document, Span
from techlead.core.request import Symbol
from techlead.syntax.errors import SpliceError
from techlead.syntax.splice.blocks import is_answered
from techlead.syntax.splice.selection import splice
from techlead.syntax.target import find_target
from tests.support.cli import AREA, RIGHT_AREA, fenced

CART = """\
class Cart(Base):
    \"\"\"Prices.\"\"\"

    def __init__(self):
        self.prices = []

    def total(self):
        return len(self.prices)

    def clear(self):
        self.prices = []
"""
SUMMED = CART.replace("len(", "sum(")
TOTAL = "def total(self):\n    return sum(self.prices)\n"
LOOP = """\
def count(items):
    \"\"\"Count.\"\"\"
    n = 0
    for item in items:
        n += 2
        log(item)
    return n
"""


def target_in(text, place):
    place = Symbol(place) if isinstance(place, str) else place
    return find_target(Document(Path("/project/app.py"), text), place)


def check(before, place, reply, after):
    change = splice(target_in(before, place), reply).change
    assert change.after == after
    return change


@pytest.mark.parametrize(
    "reply",
    [
        RIGHT_AREA,
        f"Sure, here it is:\n\n{RIGHT_AREA}\nThis multiplies the sides.",
        f"```\n{RIGHT_AREA}```",
        f"~~~py\n{RIGHT_AREA}~~~",
        f"````Python3 title=app.py\n{RIGHT_AREA}````",
        f"Here it is: ```python\n{RIGHT_AREA}```",
        f"```python\n{RIGHT_AREA.rstrip()}```",
        f"```python\n{RIGHT_AREA}",
        fenced(RIGHT_AREA).replace("\n", "\r\n"),
        "1. Use this:\n   ```python\n   def area(w, h):\n       return w * h\n   ```\n",
        f"Before:\n{fenced(AREA)}\nAfter:\n{fenced(RIGHT_AREA)}",
        f"```bash\npip install x\n```\n{fenced(RIGHT_AREA)}\n```text\n6\n```",
        f"A draft:\n{fenced(AREA.replace('+', '-'))}\n</think>\n{fenced(RIGHT_AREA)}",
        fenced(f"{RIGHT_AREA}\n# Example\nsize = area(2, 3)\nprint(size)\n"),
        fenced(f"{RIGHT_AREA}\nif __name__ == '__main__':\n    area(2, 3)\n"),
        fenced(f"from app import area\n\n{RIGHT_AREA}"),
    ],
)
def test_the_code_is_found(reply):
    check(AREA, "area", reply, RIGHT_AREA)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ("", "no Python"),
        ("Sorry", "no Python"),
        ("Answer: no", "no Python"),
        ("<think>never closed\n" + fenced(RIGHT_AREA), "no Python"),
        ("```rust\nfn area() {}\n```", "rust, not Python"),
        (fenced("print('Step left, potato right')\n"), "does not define `area`"),
        (fenced("return w * h\n"), "does not define `area`"),
        (fenced(f"import a b\n{RIGHT_AREA}"), "not a valid import"),
    ],
)
def test_a_reply_that_does_not_fit_is_refused(reply, message):
    with pytest.raises(SpliceError, match=message):
        splice(target_in(AREA, "area"), reply)


@pytest.mark.parametrize(
    "code",
    [
        "    def total(self):\n        return sum(self.prices)\n",
        "def total(self):\n        return sum(self.prices)\n",
        "def total(self):\n  return sum(self.prices)\n",
        "class Cart:\n    ...\n\n    def total(self):\n        return sum(self.prices)\n",
        "class Cart(Base):\n    def __init__(self): ...\n    # ... more\n\n"
        "    def total(self):\n        return sum(self.prices)\n    # ... the rest\n",
        f"def __init__(self):\n    self.prices = []\n    ...\n\n{TOTAL}",
        SUMMED,
        f"{SUMMED}\n\ncart = Cart()\nprint(cart.total())\n",
    ],
)
def test_a_method_is_taken_out_of_its_wrapping(code):
    check(CART, "Cart.total", fenced(code), SUMMED)


@pytest.mark.parametrize(
    "code",
    [
        SUMMED.replace("self.prices = []\n\n    def total", "self.prices = {}\n\n    def total"),
        SUMMED.replace("(Base)", "(Other)"),
    ],
)
def test_a_change_outside_the_selection_is_refused_and_not_dropped(code):
    with pytest.raises(SpliceError, match="outside the selection"):
        splice(target_in(CART, "Cart.total"), fenced(code))


def test_helpers_go_to_the_scope_that_uses_them():
    code = (
        "TAX = 2\n\ndef taxed(x):\n    return x * TAX\n\n"
        "def total(self):\n    return taxed(self._net())\n\ndef _net(self):\n    return 1\n"
    )
    after = "TAX = 2\n\n\ndef taxed(x):\n    return x * TAX\n\n\n" + CART.replace(
        "len(self.prices)\n", "taxed(self._net())\n\n    def _net(self):\n        return 1\n"
    )
    change = check(CART, "Cart.total", fenced(code), after)
    assert change.new_code.startswith("    def total")


def test_a_constant_below_the_function_is_no_usage_example():
    code = "def area(w, h):\n    return w * h * SCALE\n\nSCALE = 2\n"
    check(AREA, "area", fenced(f"{code}print(area(1, 2))\n"), code)


@pytest.mark.parametrize(
    "code",
    [
        "n += 1\n",
        "        n += 1\n",
        "for item in items:\n    n += 1\n    log(item)\n",
        LOOP.replace("n += 2", "n += 1"),
        LOOP.replace("n += 2", "n += 1").replace('    """Count."""\n', ""),
    ],
)
def test_statements_in_a_function(code):
    check(LOOP, Span(4, 5), fenced(code), LOOP.replace("n += 2", "n += 1"))


def test_statements_in_a_function_do_not_bring_other_changes():
    code = LOOP.replace("n += 2", "n += 1").replace("n = 0", "n = 5")
    with pytest.raises(SpliceError, match="other lines of `count`"):
        splice(target_in(LOOP, Span(4, 5)), fenced(code))


def test_strings_keep_their_contents_and_docstrings_follow_the_code():
    before = "class A:\n\tdef q(self):\n\t\treturn 1\n"
    code = 'def q(self):\n    """One.\n\n    Two.\n    """\n    return """\n    a\nb  \n"""\n'
    after = (
        'class A:\n\tdef q(self):\n\t\t"""One.\n\n\t\tTwo.\n\t\t"""\n'
        '\t\treturn """\n    a\nb  \n"""\n'
    )
    check(before, "A.q", fenced(code), after)


def test_untouched_lines_keep_their_bytes():
    before = "class A:\r\n    def f(self):  \n# odd\r\n        x = 1\r\n  \r\n        return x"
    reply = fenced("def f(self):\n# odd\n    x = 2\n\n    return x\n")
    check(before, "A.f", reply, before.replace("x = 1", "x = 2"))


def test_trailing_space_in_a_string_is_a_change():
    before = 'def f():\n    return """a  \nb"""\n'
    after = before.replace("a  ", "a")
    check(before, "f", fenced(after), after)


@pytest.mark.parametrize(
    ("header", "imports", "expected"),
    [
        ("", "import math", "import math\n\n\n"),
        ('"""Doc."""\n\n\n', "import math", '"""Doc."""\n\nimport math\n\n\n'),
        ("#!/bin/python\n", "import math", "#!/bin/python\nimport math\n\n\n"),
        ("import math\n\n\n", "import math", "import math\n\n\n"),
        ("import os\n\n\n", "import math, sys", "import math\nimport os\nimport sys\n\n\n"),
        ("import attr\n\n\n", "import math", "import math\n\nimport attr\n\n\n"),
        ("import os\n\n\n", "import attr", "import os\n\nimport attr\n\n\n"),
        ("from os import sep\n\n\n", "from os import path", "from os import path, sep\n\n\n"),
        (
            "import os\n\n\n",
            "from __future__ import annotations",
            "from __future__ import annotations\n\nimport os\n\n\n",
        ),
        (
            "from os import (\n    sep,\n)\n\n\n",
            "from os import (\n  path,\n  sep)",
            "from os import (\n    sep,\n)\nfrom os import path\n\n\n",
        ),
    ],
)
def test_new_imports_go_with_the_others(header, imports, expected):
    reply = fenced(f"{imports}\n\n{RIGHT_AREA}")
    change = check(header + AREA, "area", reply, expected + RIGHT_AREA)
    assert change.new_code == RIGHT_AREA


def test_an_import_may_not_take_a_name_that_the_file_uses():
    target = target_in(f"import datetime\n\n\n{AREA}", "area")
    with pytest.raises(SpliceError, match="would replace the `datetime`"):
        splice(target, fenced(f"from datetime import datetime\n{RIGHT_AREA}"))


def test_dropped_comments_and_docstring_come_back():
    before = (
        'def f(x):\n    """Doc."""\n    # Never negative.\n'
        "    x = abs(x)  # why\n    return x + 1\n"
    )
    spliced = splice(
        target_in(before, "f"), fenced("def f(x):\n    x = abs(x)\n    return x + 2\n")
    )
    assert spliced.change.after == before.replace("+ 1", "+ 2")
    assert spliced.repairs == ("restored 1 docstring", "restored 2 comments")


def test_a_setter_is_not_confused_with_its_getter():
    getter = "    @property\n    def x(self):\n        return self._x\n\n"
    before = f"class A:\n{getter}    @x.setter\n    def x(self, v):\n        self._x = 0\n"
    after = before.replace("= 0", "= v")
    check(before, Span(6, 7), fenced(after), after)


@pytest.mark.parametrize(
    "broken",
    [
        "def area(w, h)\n    return w * h\n",
        "def area(w, h:\n    return w * h\n",
        "def area(w, h):\n    return (w * h\n",
        "def area(w, h):\n    return 'w * h\n",
        "def area(w, h):\nreturn w * h\n",
    ],
)
def test_code_with_a_syntax_error_is_replaced_and_its_neighbor_kept(broken):
    rest = "\n\ndef other():\n    return 1\n"
    check(broken + rest, "area", fenced(RIGHT_AREA), RIGHT_AREA + rest)


TALK = (
    "\nThis version multiplies the two sides, which is what the area of a rectangle is, as we know."
)


@pytest.mark.parametrize(
    ("partial", "answered"),
    [
        (fenced(RIGHT_AREA) + TALK, True),
        (fenced(RIGHT_AREA), False),
        (fenced(AREA) + TALK, False),
        (f"<think>{fenced(RIGHT_AREA)}{TALK}", False),
        (fenced("import math\n") + TALK, False),
        (f'```python\ndef area(w, h):\n    """Use:\n    ```\n    {TALK}', False),
    ],
)
def test_knowing_when_the_rest_of_a_reply_is_only_talk(partial, answered):
    assert is_answered(target_in(AREA, "area"), partial) is answered


@pytest.mark.parametrize("reply", ["x = -\\\n", "x = 2\n@cache(\n    3)\n# more\n"])
def test_an_answer_cannot_take_in_the_line_below_it(reply):
    target = find_target(Document(Path("app.py"), "x = 1\ndef f(): ...\n"), Span(0, 1))
    with pytest.raises(SpliceError, match="unfinished"):
        splice(target, fenced(reply))
