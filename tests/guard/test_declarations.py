"""Importing a declaration does not test it. Calling or reading it does."""

import pytest

from tests.support.diffs import change_from

ONE_LINE = "-def f(): return 1\n+def f(): return 2\n"
LAMBDA = "-f = lambda: 1\n+f = lambda: 2\n"
METHOD = " class View:\n-    def f(self): return 1\n+    def f(self): return 2\n"
ATTRIBUTE = " class View:\n-    limit = 1\n+    limit = 2\n"
BASE = "-class View(dict):\n+class View(list):\n     limit = 1\n"
READER = "     def f(self):\n         return self.limit\n"
NAMESAKE = " def f(other):\n     return other.limit\n"
OVERRIDE = " class Sub(View):\n     limit = 3\n"
OTHER = " class Other:\n     limit = 3\n"
FIELD = (
    " from dataclasses import dataclass\n @dataclass\n class View:\n-    n: int\n+    n: float\n"
)

CASES = {
    "a one-line def, imported": (ONE_LINE, "app.f", "none"),
    "a one-line def, called": (ONE_LINE, "app.f()", "full"),
    "a lambda, imported": (LAMBDA, "app.f", "none"),
    "a lambda, called": (LAMBDA, "app.f()", "full"),
    "a one-line method, imported": (METHOD, "app.View()", "none"),
    "a one-line method, called": (METHOD, "app.View().f()", "full"),
    "an attribute, imported": (ATTRIBUTE, "app.View()", "none"),
    "an attribute, read on import": (f"{ATTRIBUTE} X = View.limit\n", "app.View()", "none"),
    "an attribute, read by the test": (ATTRIBUTE, "app.View.limit", "full"),
    "an attribute, read by a method": (ATTRIBUTE + READER, "app.View().f()", "full"),
    "another class's attribute": (ATTRIBUTE + OTHER + NAMESAKE, "app.f(app.Other())", "none"),
    "an overridden attribute": (ATTRIBUTE + OVERRIDE, "app.Sub.limit", "none"),
    "a field, read": (FIELD, "app.View(1).n", "full"),
    "a base, imported": (BASE, "app", "none"),
    "a base, used": (BASE, "app.View() is not None", "full"),
}


@pytest.mark.parametrize(("diff", "claim", "evidence"), CASES.values(), ids=CASES)
def test_case(project, diff, claim, evidence):
    project.settings('checks.types = "off"\nchecks.behavior = "off"\nchecks.ruff = "off"')
    project.write("test_app.py", f"import app\n\n\ndef test_it():\n    assert {claim}\n")
    change = change_from(diff)

    result = project.check(change.before.text, change.after)

    assert result.check("tests")["detail"].startswith("1 test passed")
    assert result.json["evidence"] == evidence
