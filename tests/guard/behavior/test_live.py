"""Old and new are compared where the project's tests call them, on the objects that they pass."""

import pytest

PRINTER = """\
class Printer:
    def __init__(self, device, width=10):
        if type(device).__name__[::-1] != "eciveD":
            raise TypeError
        self.device, self.width = device, width

    def show(self, text):
        line = text[: self.width] if len(text) > self.width else text
        self.device.lines.append(line)
        return len(line)
"""
TESTS = """\
from app import Printer


class Device:
    def __init__(self):
        self.lines = []


def test_show():
    device = Device()
    assert Printer(device).show("hello") == 5
    assert device.lines == ["hello"]
"""


@pytest.fixture(autouse=True)
def with_tests(project):
    project.settings('checks.types = "off"')
    project.write("test_app.py", TESTS)


def test_a_difference_near_a_test_s_call_is_found(project):
    result = project.check(
        PRINTER, PRINTER.replace("[: self.width]", "[-self.width :]"), "--same-behavior"
    )

    assert result.check("tests")["status"] == "passed"
    assert result.check("behavior")["status"] == "failed"
    assert result.check("behavior")["detail"].startswith("In test_app.py::test_show, ")


def test_a_harmless_rewrite_passes_on_the_test_s_objects(project):
    new = PRINTER.replace(
        " if len(text) > self.width else text", " if self.width < len(text) else text"
    )

    behavior = project.check(PRINTER, new, "--same-behavior").check("behavior")

    assert behavior["status"] == "passed"
    assert "made from the objects that the tests pass" in behavior["detail"]


def test_a_caller_in_another_file_shows_what_a_private_function_does(project):
    old = "def _cut(text, width):\n    return text[:width]\n"
    new = "def _cut(text, size):\n    return text[:size] if text else None\n"
    project.write(
        "labels.py", "from app import _cut\n\n\ndef label(text):\n    return _cut(text, 8)\n"
    )
    project.write(
        "test_app.py",
        "from labels import label\n\n\ndef test_label():\n    assert label('ab') == 'ab'\n",
    )

    behavior = project.check(old, new, "--same-behavior").check("behavior")

    assert behavior["status"] == "failed"
    assert "gave '' for `label('ab')`, now gives None" in behavior["detail"]


def test_what_is_put_into_a_library_s_headers_is_seen(project):
    old = "def mark(request, name):\n    request.headers['X-Name'] = name\n"
    start = "import httpx\n\nfrom app import mark\n\n\n"
    body = "    mark(httpx.Request('GET', 'http://example.org'), 'ann')\n"
    project.write("test_app.py", f"{start}def test_mark():\n{body}")
    guarded = old.replace(
        "    request", "    if type(request).__name__[::-1] == 'tseuqeR':\n        request"
    )

    result = project.check(guarded, guarded.replace("X-Name", "X-User"), "--same-behavior")

    assert "left request.headers" in result.check("behavior")["detail"]


GATE = """\
class Headers:
    def __init__(self, pairs):
        self._pairs = list(pairs)

    def items(self):
        return list(self._pairs)

    def get(self, name):
        return dict(self._pairs).get(name.encode())


def allows(key, headers, scope):
    if type(key).__name__[::-1] != "yeK":
        raise TypeError
    if headers.get("x-blocked") or scope["kind"] == "internal-probe":
        return False
    return scope.get("user") is not None and hasattr(scope, "keys")
"""
GATE_TESTS = """\
from app import Headers, allows


class Key:
    pass


def call():
    pairs = [(name.encode(), b"a") for name in ["host"]]
    return allows(Key(), Headers(pairs), dict(kind="web", user="ann"))


def test_allows():
    assert call()
"""


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ('headers.get("x-blocked") or ', "", "b'x-blocked'"),
        (' or scope["kind"] == "internal-probe"', "", "'internal-probe'"),
        ('scope.get("user")', 'scope["user"]', "KeyError"),
        ('hasattr(scope, "keys")', "isinstance(scope, dict)", "UserDict"),
    ],
)
def test_what_the_changed_code_looks_for_is_put_into_the_call(project, old, new, shown):
    project.write("test_app.py", GATE_TESTS)

    behavior = project.check(GATE, GATE.replace(old, new), "--same-behavior").check("behavior")

    assert behavior["status"] == "failed"
    assert shown in behavior["detail"]


def test_the_message_of_an_error_that_a_test_expects_is_seen(project):
    old = "def _need(key):\n    if type(key).__name__[0] == 'K':\n        raise KeyError('no')\n"
    project.write("api.py", "import app\n\nneed = [app._need]\n")
    start = "import pytest\n\nfrom api import need\n\n\nclass Key:\n    pass\n\n\n"
    body = "    with pytest.raises(KeyError):\n        need[0](Key())\n"
    project.write("test_app.py", f"{start}def test_need():\n{body}")
    new = old.replace("key", "given").replace("'no'", "'never'")

    behavior = project.check(old, new, "--same-behavior").check("behavior")

    assert behavior["status"] == "warned"
    assert "KeyError('never')" in behavior["detail"]


def test_a_busy_test_does_not_hide_the_calls_of_later_ones(project):
    busy = "def test_busy():\n    for _ in range(6_000_000):\n        (lambda: Printer)()\n\n\n"
    project.write("test_app.py", TESTS.replace("def test_show", f"{busy}def test_show"))
    new = PRINTER.replace("[: self.width]", "[-self.width :]")

    assert project.check(PRINTER, new, "--same-behavior").check("behavior")["status"] == "failed"


def test_an_untried_condition_is_no_pass_when_the_first_stage_times_out(project, monkeypatch):
    monkeypatch.setattr("techlead.guard.checks.behavior.launch._LIMIT_SECONDS", 0.01)
    old = PRINTER.replace("if len(text) >", "if self.device and len(text) >")

    behavior = project.check(old, PRINTER, "--same-behavior").check("behavior")

    assert behavior["status"] == "warned"
    assert "`self.device` was never false" in behavior["detail"]


def test_a_new_crash_is_not_hidden_by_the_test_s_own_error_of_that_kind(project):
    old = (
        "def check(get):\n"
        "    if type(get).__name__[::-1] != 'noitcnuf':\n        raise TypeError\n"
        "    data = get()\n"
        "    return {'size': data['size']} if 'size' in data else {}\n"
    )
    project.write(
        "test_app.py",
        "from app import check\n\ndef test_it():\n    size = 5\n"
        "    reply = check(lambda: {'size': size} if size == 5 else {})\n"
        "    assert len(reply) == 1\n    assert reply['size'] == 5\n",
    )
    new = old.replace(" if 'size' in data else {}", "")

    behavior = project.check(old, new, "--same-behavior").check("behavior")

    assert behavior["status"] == "failed"
    assert "an error before it" in behavior["detail"], behavior["detail"]
