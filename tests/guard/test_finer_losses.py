"""Parts of statements and overwritten code: what only warns, and what is no loss."""

from pathlib import Path
from textwrap import indent

import pytest

from techlead.core.actions import ACTIONS
from techlead.core.document import Document
from techlead.guard.checks.shape.permission import permissions
from techlead.guard.intent import settle_intent
from techlead.syntax.losses.compare import compare
from techlead.syntax.merge import whole_file_change

ADDITION = "Add a docstring"
METHOD = "def size(self):\n    return self.n\n"


def verdicts(old, new, instruction):
    """The permission of each loss that the user or the model would hear of."""
    before, after = (f"def work(x, y):\n{indent(body, '    ')}\n" for body in (old, new))
    change = whole_file_change(Document(Path("/app.py"), before), after)
    found = permissions(compare(change), settle_intent(ACTIONS["edit"], [instruction]))
    return {loss.text: verdict for loss, verdict in found.items() if verdict != "harmless"}


@pytest.mark.parametrize(
    ("old", "new", "text"),
    [
        ("return escape(x) + y", "return x + y", "escape(x)"),
        ("return escape(x)", "return x", "escape(x)"),
        ("return f'{escape(x)}{escape(y)}'", "return f'{escape(x)}{y}'", "escape(y)"),
        ("send(x.lower().split())", "send(x.split())", ".lower()"),
        ("return x.name or y.default", "return x.name", "y.default"),
        ("return x.a and y.b and y.c", "return x.a and y.c", "y.b"),
        ("return find(x, A | B | C)", "return find(x, A | C)", "B"),
        ("return [a for a in x if a.on if a.new]", "return [a for a in x if a.on]", "a.new"),
        ("return x[1:]", "return x", "[1:]"),
        ("return x.net + x.tax - y.off", "return x.net - y.off", "x.tax"),
        ("x.a = field(default=y, repr=False)", "x.a = y", "field(default=y, repr=False)"),
        ("if x: return escape(y)", "if x: return y", "escape(y)"),
        ("with x, y.lock: run()", "with x: run()", "y.lock"),
    ],
)
def test_a_lost_part_is_refused_in_an_addition_and_warns_in_a_fix(old, new, text):
    assert verdicts(old, new, ADDITION) == {text: "refused"}
    assert verdicts(old, new, "Fix the crash") == {text: "plausible"}
    assert verdicts(old, new, "Fix the crash. Do not remove anything.") == {text: "refused"}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("return escape(x) + y", "safe = escape(x)\nreturn safe + y"),
        ("return escape(x)", "return escape(x.strip())"),
        ("return x.lower().strip()", "return x.strip().lower()"),
        ("return x.lower()", "return x.casefold()"),
        ("return x[:10]", "return x[:y]"),
        ("return x.a and y.b", "return y.b and x.a and y.c"),
        ("with x, y.lock:\n    run()", "with x:\n    with y.lock:\n        run()"),
        ("try: run()\nexcept (OSError, IOError): log()", "try: run()\nexcept OSError: log()"),
        ("return find(r'a\\b')", "return find('a\\\\b')"),
        ("return find(r'ab')", "return find('ab')"),
        ("run(x); log(y)", "run(x)\nlog(y)"),
        ("if x: run(lambda: y); log('a;b')", "if x:\n    run(lambda: y)\n    log('a;b')"),
        ("return ['a.b.One', 'a.c.Two']", "return ['a.b.One', 'a.d.Six', 'a.c.Two']"),
        ("if x == 'a':\n    run()", "if x in ('a', 'b'):\n    run()"),
        (f"@property\n{METHOD}", f"@property\n{METHOD}@size.setter\ndef size(self, n): keep(n)"),
        (METHOD, f"@overload\ndef size(self): ...\n@overload\ndef size(self, n): ...\n{METHOD}"),
        (METHOD, f"{METHOD}if x:\n    def size(self): return 0"),
    ],
)
def test_code_that_is_still_there_is_no_loss(old, new):
    assert verdicts(old, new, ADDITION) == {}


def test_a_second_definition_only_warns_in_a_fix_of_that_definition():
    new = f"{METHOD}def size(rows):\n    return len(rows)"
    assert verdicts(METHOD, new, "Fix size") == {"work.size": "plausible"}
    assert verdicts(METHOD, new, "Fix the crash") == {"work.size": "refused"}


def test_a_part_is_reported_once():
    old, new = (f"if {test}:\n    run()" for test in ("x.a and y.b", "x.a"))
    change = whole_file_change(Document(Path("/app.py"), f"{old}\n"), f"{new}\n")
    assert [loss.text for loss in compare(change).losses] == ["y.b"]


def test_a_setter_needs_no_docstring_of_its_own(project):
    old = (
        'class Box:\n    @property\n    def size(self):\n        """Bytes."""\n        return 1\n'
        "    @size.setter\n    def size(self, value):\n        self.grown = value + 1\n"
    )

    result = project.check(old, old.replace("value + 1", "1 + value"))

    assert result.check("shape")["status"] == "passed"


def test_an_option_is_missed_in_a_call_that_was_renamed():
    old, new = "return x.run(y, timeout=5)", "return x.query(y)"

    assert list(verdicts(old, new, "Fix the typo: run should be query")) == ["timeout=5"]
