"""Changes to several files, against a git revision."""

import pytest

from tests.support.cli import fenced

pytestmark = pytest.mark.behavior("off")

F = "def f(x):\n    return x + 1\n"
SAME, WRONG = F.replace("x + 1", "1 + x"), F.replace("1", "2")
TEST = "from app import f\n\n\ndef test_f():\n    assert f(1) == 2\n"
DOCUMENTED = F.replace(":\n", ':\n    """\n    >>> f(1)\n    2\n    """\n')
BRANCH = "def f(x):\n    if x < 0:\n        x = -x\n        x *= 2\n    return x + 1\n"
CART = "class Cart:\n    def total(self):\n        return 2\n"
FIXTURE = (
    "import pytest\nfrom app import Cart\n\n\n@pytest.fixture\ndef cart():\n    return Cart()\n"
)
READS = "def f():\n    return open('rate.txt').read() == 'old'\n"
KNOWN_BUG = f"{TEST}\n\ndef test_bug():\n    assert f(0) == 5\n"

CASES = {
    "the same example in two files": (
        {"a.py": DOCUMENTED, "b.py": DOCUMENTED},
        {"a.py": DOCUMENTED.replace("+ 1", "+ 2"), "b.py": DOCUMENTED.replace("x + 1", "1 + x")},
        "failed",
    ),
    "an object from a fixture": (
        {
            "app.py": CART,
            "tests/conftest.py": FIXTURE,
            "tests/test_it.py": "def test_it(cart):\n    assert cart.total() == 2\n",
        },
        {"app.py": CART.replace("2", "3")},
        "failed",
    ),
    "a test two imports away": (
        {
            "app.py": F,
            "b.py": "from app import f\n\n\ndef g():\n    return f(1)\n",
            "c.py": "from b import g\n\n\ndef h():\n    return g()\n",
            "test_it.py": "from c import h\n\n\ndef test_it():\n    assert h() == 2\n",
        },
        {"app.py": WRONG},
        "failed",
    ),
    "a second file that stops loading": (
        {
            "app.py": F,
            "test_a.py": f"import absent\n{TEST}",
            "test_b.py": f"{TEST}\n\nX = 1 / f(0)\n",
            "test_c.py": TEST,
        },
        {"app.py": F.replace("x + 1", "x * 2")},
        "failed",
    ),
    "old code runs on old data": (
        {"app.py": READS, "rate.txt": "old", "test_app.py": TEST.replace("f(1) == 2", "f()")},
        {"app.py": READS.replace("'old'", "'nwe'"), "rate.txt": "new"},
        "failed",
    ),
    "a deletion in a branch that no test enters": (
        {"app.py": BRANCH, "test_app.py": TEST},
        {"app.py": BRANCH.replace("        x *= 2\n", "")},
        "skipped",
    ),
    "a file that no test reaches": (
        {"app.py": F, "test_app.py": TEST},
        {"app.py": SAME, "new.py": F},
        "warned",
    ),
    "a failing test moves": (
        {"app.py": F, "test_old.py": KNOWN_BUG},
        {"test_old.py": None, "test_app.py": KNOWN_BUG},
        "warned",
    ),
    "a project inside the repository": (
        {"inner/techlead.toml": 'checks.tests = "off"', "inner/app.py": DOCUMENTED},
        {"inner/app.py": DOCUMENTED.replace("+ 1", "+ 2")},
        "skipped",
    ),
    "the project's doctest options": (
        {"pytest.ini": "[pytest]\ndoctest_optionflags = NUMBER\n"},
        {"app.py": DOCUMENTED.replace("x + 1", "x / 3").replace("    2\n", "    0.33\n")},
        "passed",
    ),
}


@pytest.mark.parametrize(("old", "new", "status"), CASES.values(), ids=CASES)
def test_a_change(project, old, new, status):
    project.settings('checks.types = "off"')
    for name, text in {"app.py": F, **old}.items():
        project.write(name, text)
    project.commit()
    for name, text in new.items():
        project.write(name, text) if text else (project.root / name).unlink()
    check = project.run("check", "--json").check("tests")
    assert check["status"] == status, check


STACK = 'class S:\n    """\n    >>> S().f(1)\n    2\n    """\n\n    def f(self, x):\n        pass\n'
TWO_STUBS = "def f(x):\n    pass\n\n\ndef g():\n    pass\n"
BOTH = "from app import f, g\n\n\ndef test_it():\n    assert (f(1), g()) == (2, 0)\n"


@pytest.mark.parametrize(
    ("files", "action", "answer", "code"),
    [
        ({"app.py": STACK}, "implement", "def f(self, x):\n    return x\n", 1),
        ({"app.py": TWO_STUBS, "test_app.py": BOTH}, "implement", F, 0),
        (
            {"app.py": WRONG, "test_app.py": TEST.replace("test_f", "test_it")},
            "fix",
            F.replace("1", "3"),
            1,
        ),
    ],
    ids=["the class's example", "another stub", "a test by another name"],
)
def test_what_is_owed(project, endpoint, files, action, answer, code):
    project.settings('checks.types = "off"\nretries = 0')
    for name, text in files.items():
        project.write(name, text)
    endpoint.script(fenced(answer))
    assert project.run(action, "app.py::f").code == code


def test_a_failure_takes_no_secret_and_no_withheld_line_to_the_model(project, endpoint):
    project.settings('checks.types = "off"\nretries = 1')
    project.write(".gitignore", "people.csv\nSOURCES.txt\n")
    project.write("SOURCES.txt", "app.py\ntest_app.py\n")
    project.write("people.csv", "Private Person,555-0100\n")
    project.write("conf.py", 'DB_PASSWORD = "Tr0ub4dor-x91Kq7"\n')
    project.write("app.py", F)
    project.write(
        "test_app.py", f"import conf\n{TEST[:-1]}, open('people.csv').read() + conf.DB_PASSWORD\n"
    )
    endpoint.script(fenced(WRONG))
    assert "Private Person" in project.run("edit", "app.py::f", "tidy it").out
    retry = str(endpoint.requests[1])
    assert "test_app.py::test_f" in retry
    assert "Private" not in retry
    assert "Tr0ub" not in retry
