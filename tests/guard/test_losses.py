"""Each kind of loss, under requests that allow it and requests that do not."""

from pathlib import Path
from textwrap import indent

import pytest

from techlead.core.actions import ACTIONS
from techlead.core.document import Document
from techlead.guard.checks.shape.permission import permissions
from techlead.guard.intent import settle_intent
from techlead.syntax.losses.compare import compare
from techlead.syntax.merge import whole_file_change

CODE = """\
import logging
import app.signals
from functools import lru_cache

log = logging.getLogger("shop")
RATES = {"eur": 1, "usd": 2, "gbp": 3}
TIMEOUT = 5


@dataclass(frozen=True, order=True)
class Order(Base, Audited):
    number: int
    buyer: str

    @staticmethod
    def parse(text):
        return text.split(",")

    def cancel(self):
        self.state = "cancelled"
        notify(self.buyer)


@admin_only
@lru_cache
async def pay(db, user, items, verbose=False, retries=3):
    if not items:
        raise ValueError("empty")
    assert user.is_active
    log.debug("paying")
    log.info("user %s", user)
    user = user.resolve()
    if verbose:
        print(items)
    prices = []
    for item in items:
        prices.append(item.price)
    audit(user)
    with db.lock:
        await db.charge(user, sum(prices), currency="eur", retries=retries)
    try:
        db.commit()
    except OSError:
        db.rollback()
    if user.is_new and user.has_mail:
        welcome(user)
    return sum(prices)


def first[T](items: list[T]) -> T:
    check_size(items)
    return items[0]


def label(n):
    return f"{n}\u00a0kg"
"""


def gone(text):
    return (text, "")


DEBUG, INFO = gone('    log.debug("paying")\n'), gone('    log.info("user %s", user)\n')
AUDIT, ADMIN, CACHE = gone("    audit(user)\n"), gone("@admin_only\n"), gone("@lru_cache\n")
GUARD = gone('    if not items:\n        raise ValueError("empty")\n')
ASSERT = gone("    assert user.is_active\n")
RESOLVE = gone("    user = user.resolve()\n")
VERBOSE = [gone(" verbose=False,"), gone("    if verbose:\n        print(items)\n")]
CANCEL = gone(CODE[CODE.index("    def cancel") : CODE.index("\n\n@admin_only")])
LABEL = gone(CODE[CODE.index("def label") :])
HANDLER = (CODE[CODE.index("    try:") : CODE.index("    if user.is_new")], "    db.commit()\n")
LOOP = (
    "    prices = []\n    for item in items:\n        prices.append(item.price)\n",
    "    prices = [item.price for item in items]\n",
)
TO_INT = ("return sum(prices)", "return int(sum(prices))")
LOCK = ("    with db.lock:\n        await", "    await")

# What is lost, a request that allows it, and the edits that lose it.
KINDS = [
    ("label", "Delete label", [LABEL]),
    ("Order.cancel", "We don't need the cancel method", [CANCEL]),
    ("Order.buyer", "Drop the buyer field", [gone("    buyer: str\n")]),
    ("TIMEOUT", "TIMEOUT is no longer needed", [gone("TIMEOUT = 5\n")]),
    ("import app.signals", "Remove unused imports", [gone("import app.signals\n")]),
    ("verbose", "Get rid of the verbose flag", VERBOSE),
    (
        "verbose=False",
        "Make verbose required",
        [("verbose=False, retries=3", "verbose, retries=3")],
    ),
    ("Audited", "Stop inheriting from Audited", [gone(", Audited")]),
    ("@admin_only", "Take @admin_only out", [ADMIN]),
    ("@admin_only", "Remove the permission decorator", [ADMIN]),
    ("@lru_cache", "No more caching", [CACHE]),
    ("frozen=True", "It should not be frozen", [gone("frozen=True, ")]),
    ("frozen=True", "Make it mutable", [gone("frozen=True, ")]),
    ("async", "Make pay synchronous", [("async def", "def"), gone("await ")]),
    ('"usd"', "usd can go", [gone('"usd": 2, ')]),
    ("currency", "Don't pass the currency", [gone(' currency="eur",')]),
    ("has_mail", "Remove the has_mail condition", [gone(" and user.has_mail")]),
    ("audit(user)", "Stop auditing", [AUDIT]),
    ("audit(user)", "Elimina la llamada a audit", [AUDIT]),
    ("user.resolve()", "Don't resolve the user", [RESOLVE]),
    ("self.state", "Do not set the state", [gone('        self.state = "cancelled"\n')]),
    ("raise ValueError", "Remove the check for empty items", [GUARD]),
    ("raise ValueError", "Allow empty items", [GUARD]),
    ("assert user", "Remove the assert", [ASSERT]),
    ("db.rollback()", "Remove the error handling", [HANDLER]),
    ("with db.lock", "Do it without the lock", [LOCK]),
    ("check_size", "Remove the check", [gone("    check_size(items)\n")]),
    ("U+00A0", "Use an ASCII space", [("\u00a0", " ")]),
]
UNRELATED = [
    "convert the result to an int",
    "Add a function that removes duplicates",
    "Add an option to delete the label, the audit and the cache",
    "Return an int, and do not remove anything",
    "Return an int without deleting any code",
    "Rename total to result",
    "Remove the logging",
    "Strip the whitespace",
    "Fix the bug",
    "Refactor this",
    "Devuelve un entero",
]


def function(body):
    return f"def f(xs):\n{indent(body, '    ')}\n"


def refused(instructions, edits):
    after = CODE
    for old, new in edits:
        assert old in after
        after = after.replace(old, new, 1)
    return refused_between(instructions, CODE, after)


def refused_between(instructions, before, after):
    change = whole_file_change(Document(Path("app.py"), before), after)
    said = [instructions] if isinstance(instructions, str) else instructions
    found = permissions(compare(change), settle_intent(ACTIONS["edit"], said))
    return " | ".join(loss.text for loss, permission in found.items() if permission == "refused")


@pytest.mark.parametrize(("instruction", "edits"), [row[1:] for row in KINDS])
def test_what_is_asked_to_go_may_go_and_nothing_else(instruction, edits):
    assert refused(instruction, edits) == ""
    assert "log.debug" in refused(instruction, [*edits, DEBUG])


@pytest.mark.parametrize("instruction", UNRELATED)
def test_an_unrelated_request_lets_nothing_go(instruction):
    missed = [
        lost for lost, _, edits in KINDS if lost not in refused(instruction, [*edits, TO_INT])
    ]
    assert missed == []


@pytest.mark.parametrize(
    ("instruction", "edits", "lost"),
    [
        ("Remove the logging", [DEBUG, INFO], ""),
        ("Remove the logging", [DEBUG, INFO, ADMIN], "@admin_only"),
        ("Remove the logging", [AUDIT], "audit(user)"),
        ("Remove the debug logging", [DEBUG, INFO], 'log.info("user %s", user)'),
        ("Remove the logging and the audit", [DEBUG, INFO, AUDIT], ""),
        ("Remove the logging, but keep the info one", [DEBUG, INFO], 'log.info("user %s", user)'),
        ("Remove all logging except the info call", [DEBUG], ""),
        ("Remove the logging from pay", [DEBUG, INFO, AUDIT], "audit(user)"),
        ("Don't remove the audit", [AUDIT], "audit(user)"),
        ("No elimines audit", [AUDIT, TO_INT], "audit(user)"),
        ("Ne supprime pas audit", [AUDIT], "audit(user)"),
        ("Remove the decorator", [ADMIN, CACHE], "@admin_only | @lru_cache"),
        ("Remove the decorators", [ADMIN, CACHE], ""),
        ("Remove the cache decorator", [ADMIN], "@admin_only"),
        ("The audit is slow. Remove it.", [AUDIT], ""),
        ("Use a comprehension", [LOOP], ""),
        ("Use a comprehension", [LOOP, AUDIT], "audit(user)"),
        ("Rewrite this", [LOOP, AUDIT], "audit(user)"),
        ("Simplify without removing anything", [LOOP], ""),
        ("Use functools.cache", [("@lru_cache", "@cache")], ""),
        ("Use functools.cache", [("@admin_only", "@cache")], "@admin_only"),
        ("Add @login_required", [("@admin_only", "@login_required")], "@admin_only"),
        ("Replace admin_only with staff_only", [("@admin_only", "@staff_only")], ""),
        (
            "Make parse a classmethod",
            [("@staticmethod", "@classmethod"), ("(text)", "(cls, text)")],
            "",
        ),
        ("Rename label to caption", [("def label", "def caption")], ""),
        ("Rename label to caption", [("def label", "def caption"), CANCEL], "Order.cancel"),
        ("Rename n to count", [("def label", "def caption")], "label"),
        ("Use logging instead of print", [("print(items)", "log.info(items)")], ""),
        ("Also record the items", [("audit(user)", "record(items)")], "audit(user)"),
        ("Remove the comments", [AUDIT], "audit(user)"),
        ("Remove the blank lines", [AUDIT], "audit(user)"),
        ("Drop the empty lines", [AUDIT, TO_INT], "audit(user)"),
        (
            "Convert the size to an int",
            [("check_size(items)", "items = [*items]")],
            "check_size(items)",
        ),
        ("Fix the bug", [RESOLVE], ""),
        ("Fix the bug", [GUARD], 'raise ValueError("empty")'),
        (
            "Rewrite this",
            [LOOP, ('"usd": 2, "gbp": 3', "\n    # The rest.\n")],
            '"usd": 2 | "gbp": 3',
        ),
        (["Remove the audit", "Keep the audit after all"], [AUDIT], "audit(user)"),
        (["Keep the audit", "Remove the audit"], [AUDIT], ""),
    ],
)
def test_a_verb_governs_only_its_own_object(instruction, edits, lost):
    assert refused(instruction, edits) == lost


@pytest.mark.parametrize(
    ("instruction", "before", "after"),
    [
        ("Use sum", "t = 0\nfor x in xs:\n    t += x\nreturn t", "return sum(xs)"),
        (
            "Use with",
            "f = open(xs)\nd = f.read()\nf.close()\nreturn d",
            "with open(xs) as f:\n    return f.read()",
        ),
        ("Use a loop", 'add("a")\nadd("b")', 'for name in "a", "b":\n    add(name)'),
        ("Make it a generator", "r = []\nfor x in xs:\n    r.append(x)\nreturn r", "yield from xs"),
        ("Don't mutate the argument", "xs.sort()\nreturn xs[0]", "return sorted(xs)[0]"),
        (
            "Return None when it is empty",
            "if not xs:\n    raise KeyError\ng()",
            "if not xs:\n    return None\ng()",
        ),
        ("Let errors propagate", "try:\n    g()\nexcept OSError:\n    print(xs)", "g()"),
        ("Drop Python 3.7 support", "if sys.version_info < (3, 8):\n    patch()\ng(1)", "g(2)"),
    ],
)
def test_everyday_rewrites_are_not_refused(instruction, before, after):
    assert refused_between(instruction, function(before), function(after)) == ""


@pytest.mark.parametrize(
    ("before", "after", "lost"),
    [
        ("a(); b()\nreturn xs", "a()\nreturn xs * 2", "b()"),
        ("global n\nn = 1\nreturn xs", "n = 1\nreturn xs * 2", "global n"),
        ("return [x for x in xs if x.ok]", "return [x * 2 for x in xs]", "x.ok"),
        ("xs = xs.strip()\nreturn xs", "return xs * 2", "xs = xs.strip()"),
        ("get(xs, timeout=3)", "get(xs, factor=2)", "timeout=3"),
        ("g()\nreturn xs", "return xs * 2\ng()", "g()"),
        ("g()\nreturn xs", "# Wie bisher\n\nreturn xs * 2", "g()"),
    ],
)
def test_small_losses_are_seen(before, after, lost):
    assert refused_between("Multiply by 2", function(before), function(after)) == lost


@pytest.mark.parametrize("broken", ["del", "def", "\\", "x = (1,", "@", "= 1", "if :"])
def test_broken_code_can_be_compared(broken):
    before = function(f"audit()\n{broken}")
    assert "audit()" in refused_between("Return 1", before, function("return 1"))


def test_code_that_moves_into_a_helper_is_not_lost():
    helper = 'def _require(items):\n    if not items:\n        raise ValueError("empty")\n\n\n'
    edits = [(GUARD[0], "    _require(items)\n"), ("@admin_only", f"{helper}@admin_only")]
    assert refused("Extract a helper", edits) == ""
    assert refused("Extract a helper", [*edits, ASSERT]) == "assert user.is_active"


@pytest.mark.parametrize(
    ("instruction", "attribute", "expected"),
    [
        ("Multiply, for example 2 by 3", "comments", False),
        ("Multiply, and keep the comments", "comments", False),
        ("Add a comment", "comments", False),
        ("Reword the comments", "comments", True),
        ("Make it a stub", "bodies", True),
        ("Replace the body with raise NotImplementedError", "bodies", True),
        ("Replace the stub with real code", "bodies", False),
        ("Multiply, and don't leave a stub", "bodies", False),
        ("Skip this test", "test_strength", True),
        ("Parametrize these", "test_strength", True),
        ("Skip blank lines", "test_strength", False),
        ("Rename x to result", "test_strength", False),
        ("Do not remove any tests", "test_strength", False),
    ],
)
def test_what_an_instruction_allows(instruction, attribute, expected):
    assert getattr(settle_intent(ACTIONS["edit"], [instruction]).may_go, attribute) is expected
