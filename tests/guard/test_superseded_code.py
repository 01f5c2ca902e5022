"""Removals that may be part of a rewrite are warned of, and their near misses are refused."""

from pathlib import Path

import pytest

from techlead.core.actions import ACTIONS
from techlead.core.document import Document
from techlead.guard.checks.shape.permission import permissions
from techlead.guard.intent import settle_intent
from techlead.syntax.losses.compare import compare
from techlead.syntax.merge import whole_file_change

SEARCH = """\
def find(node, key):
    while node.depth < 99:
        if node.key == key:
            return node
        node = node.step(key)
    raise RuntimeError("too deep")
"""
ENDLESS = [("node.depth < 99", "True"), ('    raise RuntimeError("too deep")\n', "")]
CLIENT = """\
class Client(Base):
    def __init__(self, url, clock, name):
        Base.__init__(self, url)
        self.clock = Clock(clock)
        self.name = name
"""
PASS_UP = [("url)", "url, clock)"), ("        self.clock = Clock(clock)\n", "")]
INNER = "    def inner():\n        return job() or job()\n    inner.tries = 2\n"
RETRY = f"def retrying(job):\n{INNER}    metrics.flush()\n    return inner\n"
PROVIDED = [(INNER, "    inner = retry(job, 2)\n")]
LOAD = "def rows(path):\n    return load(path, dedupe=True)\n"
FEED = "async def feed(source):\n    async for row in source:\n        yield row\n"
RETURNS = [
    ("async def", "def"),
    ("async for row in source:\n        yield row", "return aiter(source)"),
]
WARNS = '    if fast:\n        warn("no effect", DeprecationWarning)\n'
SEND = f"def send(mail, fast=False, copy=None):\n{WARNS}    post(mail, copy)\n"
NO_FAST = [(" fast=False,", ""), (WARNS, "")]
OLD_KEYS = """\
    for key in "colour", "tint":
        if key in style:
            warn(key, DeprecationWarning)
"""
PAINT = f"def paint(style):\n{OLD_KEYS}    check(style)\n    return Brush(style)\n"
TRY = "    try:\n        name = ALIASES[name]\n    except KeyError:\n        pass\n"
GREET = f"def greet(name):\n    audit(name)\n    name = name.title()\n{TRY}    return name\n"
LOOP = "    total = 0\n    for x in xs:\n        total += x\n"
MEAN = f"def mean(xs):\n    # This is the usual mean of a sample.\n\n{LOOP}    return total / N\n"
SCAN = """\
def scan(rows):
    for row in rows:
        if row.is_bad:
            break
    else:
        return rows
    raise Invalid(row)
"""
RAISES_AT_ONCE = [
    ("    raise Invalid(row)\n", ""),
    ("break\n    else:\n    ", "raise Invalid(row)\n    # All is well.\n"),
]
SUM = (LOOP, "    total = sum(xs)\n")


def verdicts(instruction, before, edits):
    after = before
    for old, new in edits:
        assert old in after
        after = after.replace(old, new, 1)
    change = whole_file_change(Document(Path("app.py"), before), after)
    return set(permissions(compare(change), settle_intent(ACTIONS["edit"], [instruction])).values())


# A request, the code, a sound change to it, and a further edit that makes it unsound.
CASES = {
    "endless loop": ("Fix the bug", SEARCH, ENDLESS, ("return node", "break")),
    "break became its exit": ("Simplify", SCAN, RAISES_AT_ONCE, ("raise Invalid(row)", "pass")),
    "passed to a base": ("Fix the bug", CLIENT, PASS_UP, ("        self.name = name\n", "")),
    "provided by a call": ("Simplify", RETRY, PROVIDED, ("    metrics.flush()\n", "")),
    "argument became a call": (
        "Fix the bug",
        LOAD,
        [("load(path, dedupe=True)", "dedupe_rows(load(path))")],
        ("dedupe_rows", "checked"),
    ),
    "async generator": (
        "Avoid the async generator",
        FEED,
        RETURNS,
        ("return aiter", "yield from iter"),
    ),
    "deprecated parameter": ("Clean this up", SEND, NO_FAST, (" copy=None", "")),
    "loop of warnings": ("Clean this up", PAINT, [(OLD_KEYS, "")], ("    check(style)\n", "")),
    "try with its body": ("Fix the bug", GREET, [(TRY, "")], ("    audit(name)\n", "")),
}


@pytest.mark.parametrize("name", CASES)
def test_it_is_warned_of_and_its_near_miss_is_refused(name):
    instruction, before, edits, miss = CASES[name]
    found = verdicts(instruction, before, edits)
    assert "plausible" in found
    assert "refused" not in found
    assert "refused" in verdicts(instruction, before, [*edits, miss])


@pytest.mark.parametrize("name", CASES)
def test_a_request_to_add_something_does_not_allow_it(name):
    _, before, edits, _ = CASES[name]
    assert "refused" in verdicts("Add a docstring", before, edits)


def test_async_stays_unless_the_request_speaks_of_it():
    assert "refused" in verdicts("Simplify", FEED, RETURNS)


def test_a_comment_for_a_tool_is_no_placeholder():
    def ending_in(comment):
        return [(LOOP, f"    total = sum(xs)\n    # {comment}\n\n")]

    assert "refused" not in verdicts("Simplify", MEAN, ending_in("fmt: on"))
    assert "refused" in verdicts("Simplify", MEAN, ending_in("todo: rest"))


def test_a_reworded_comment_is_no_placeholder():
    assert "refused" not in verdicts("Simplify", MEAN, [SUM, ("This is the", "The")])
    assert "refused" in verdicts("Simplify", MEAN, [SUM, ("sample.", "sample, as before.")])


def test_a_built_in_called_for_its_effect_is_missed():
    before = "def body(rows):\n    next(rows)\n    yield from rows\n"
    edits = [("    next(rows)\n", ""), ("yield from rows", "return list(rows)")]
    assert "refused" in verdicts("Return a list", before, edits)


def test_naming_a_class_does_not_do_what_its_methods_do():
    before = """\
class Shelf:
    def put(self, item):
        self.tidy()
        self.items.append(item)
        return 9

    def take(self):
        self.tidy()
"""
    edits = [("        self.tidy()\n", ""), ("return 9", "return Shelf.SIZE")]
    assert "refused" in verdicts("Fix the bug", before, edits)


def test_the_rest_of_a_replaced_mechanism_goes_with_it_and_nothing_else():
    before = """\
def widest(rows, log):
    log.flush()
    rows = rows or []
    sheet = Sheet(rows)
    render(sheet)
    return sheet.width
"""
    edits = [("    sheet = Sheet(rows)\n    render(sheet)\n", "    widths = map(len, rows)\n")]
    edits += [("sheet.width", "max(widths)")]
    assert "refused" not in verdicts("Fix the slowness", before, edits)
    assert "refused" in verdicts("Fix the slowness", before, [*edits, ("    log.flush()\n", "")])


def test_a_paragraph_of_comments_is_no_placeholder():
    before = "def total(rows):\n    parts = map(cost, rows)\n    return sum(parts)\n"
    paragraph = "    # One pass only,\n    # since the rows\n    # may be a stream.\n\n"
    edits = [("    parts = map(cost, rows)\n", f"{paragraph}    costs = [cost(r) for r in rows]\n")]
    assert "refused" not in verdicts("Fix the bug", before, [*edits, ("(parts)", "(costs)")])


def test_what_something_no_longer_takes_may_go():
    before = "def get(url, retries):\n    return send(url, retries=retries)\n"
    edits = [(", retries)", ")"), (", retries=retries", "")]
    assert "refused" not in verdicts("Follow send(), which no longer takes retries", before, edits)


def test_a_function_written_anew_warns_but_an_edited_one_is_refused():
    before = """\
def run(app, job):
    app.prepare()
    app.wake()
    app.push(job)
    app.drain()
"""
    body = before.partition("\n")[2]
    anew = "    pool = Pool()\n    future = pool.submit(job)\n    future.wait()\n"
    assert "refused" not in verdicts("Port this to a thread pool", before, [(body, anew)])
    edited = [("    app.wake()\n", ""), ("push(job)", "push(job, pool)")]
    assert "refused" in verdicts("Port this to a thread pool", before, edited)


CLOSE = "\n\ndef close(db):\n    db.commit()\n    db.release()\n"
NO_COMMIT = ("    db.commit()\n", "")
STEPS = "    app.prepare()\n    app.wake()\n    app.push(job)\n    app.drain()\n"
POOL = "    pool = Pool()\n    future = pool.submit(job)\n    future.wait()\n"


@pytest.mark.parametrize("body", [POOL, f"    submit(job)\n\n\ndef submit(job):\n{POOL}"])
def test_a_function_written_anew_excuses_no_loss_in_another(body):
    before, request = f"def run(app, job):\n{STEPS}{CLOSE}", "Port this to a thread pool"
    assert "refused" not in verdicts(request, before, [(STEPS, body)])
    assert "refused" in verdicts(request, before, [(STEPS, body), NO_COMMIT])


def test_a_replaced_mechanism_excuses_no_loss_in_another_function():
    before = """\
def widest(rows):
    sheet = Sheet(rows)
    return sheet.width


def publish(sheet, log):
    upload(sheet)
    log.flush()
"""
    edits = [("sheet = Sheet(rows)", "widths = map(len, rows)"), ("sheet.width", "max(widths)")]
    assert "refused" not in verdicts("Fix the slowness", before, edits)
    assert "refused" in verdicts("Fix the slowness", before, [*edits, ("    upload(sheet)\n", "")])
