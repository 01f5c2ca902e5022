"""Which code a review reads, and how it names what it leaves out."""

import json
import subprocess

import pytest

from techlead.agents.review.units import units_of
from tests.support.reviews import MONEY, SHOP, code_sent, places, unreviewed

VIOLATION = "cost = float(price)\n"


def git(project, *words):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *words], cwd=project.root, check=True, capture_output=True)


def test_units_leave_out_only_blank_lines():
    text = "import a\n\n# Why.\n@cached\ndef f():\n    def g(): ...\n\nif a:\n    def h(): ...\n"
    text += "".join(f"x{n} = {n}\n" for n in range(70))
    spans = [(unit.start, unit.stop) for unit in units_of(text)]
    assert spans == [(0, 1), (2, 6), (7, 8), (8, 9), (9, 69), (69, 79)]


@pytest.mark.parametrize(
    ("target", "calls", "found"),
    [("app.py:5", 1, 1), ("app.py:1-4", 2, 1), ("app.py::Cart", 2, 0), ("app.py::total", 1, 0)],
)
def test_a_place_stands_for_the_units_it_touches(shop, endpoint, target, calls, found):
    result = shop.run("review", target, "--json")
    assert (len(endpoint.requests), len(places(result)), result.code) == (calls, found, found)


def test_ignored_and_excluded_files_are_not_sent(shop, endpoint):
    shop.settings(f'exclude = ["vendor/"]\n{MONEY}')
    shop.write(".gitignore", "build/\n*_pb2.py\n!\n")
    shop.write("api/.gitignore", "!kept_pb2.py\nlocal.py\n")
    shop.write("env/pyvenv.cfg", "")
    hidden = ["vendor/a.py", "build/a.py", "api/a_pb2.py", "api/local.py", "env/a.py", "notes.txt"]
    for name in hidden:
        shop.write(name, "hidden = 1\n")
    shop.write("api/kept_pb2.py", VIOLATION)

    everything = shop.run("review", "--json")
    by_name = shop.run("review", "--json", "vendor/a.py", "build/a.py", "notes.txt")

    assert everything.json["reviewed"] == ["api/kept_pb2.py", "app.py"]
    assert not unreviewed(everything)
    assert (by_name.code, len(unreviewed(by_name)), by_name.json["reviewed"]) == (1, 3, [])
    assert "hidden" not in "".join(map(code_sent, endpoint.requests))


def test_bad_files_are_named_and_the_rest_go_on(shop, tmp_path_factory):
    shop.write("broken.py", "def f(:\n")
    shop.write("binary.py", "\0")
    shop.write("empty.py", "")
    shop.write("inner/techlead.toml", "retries = -1")
    shop.write("inner/a.py", VIOLATION)
    outside = tmp_path_factory.mktemp("outside") / "private.py"
    outside.write_text(VIOLATION)
    (shop.root / "link.py").symlink_to(outside)

    result = shop.run("review", "--json")

    assert list(unreviewed(result)) == ["binary.py", "broken.py", "inner/a.py", "link.py"]
    assert (result.json["reviewed"], places(result)) == (["app.py", "empty.py"], [("app.py", 5)])


def test_syntax_newer_than_this_interpreter_is_reviewed(shop):
    shop.write("app.py", f'type Cost = int\nlabel = t"{{Cost}}"\n{VIOLATION}')
    assert places(shop.run("review", "--json")) == [("app.py", 3)]


def test_secrets_stay_here(shop, endpoint):
    shop.write(".env.py", VIOLATION)
    shop.write("app.py", 'PASSWORD = "hunter-77-old"\ndef f():\n    log_in("hunter-77-old")\n')

    result = shop.run("review", "--json", "app.py::f", ".env.py")

    assert "secrets" in unreviewed(result)[".env.py"]
    assert len(endpoint.requests) == 1 and "hunter-77" not in json.dumps(endpoint.requests)


def test_a_rule_holds_only_on_its_paths(shop):
    shop.settings(f'{MONEY}paths = "billing/"')
    shop.write("billing/a.py", VIOLATION)
    assert places(shop.run("review", "--json")) == [("billing/a.py", 1)]


def test_a_diff_reviews_only_the_units_that_changed(shop, endpoint):
    shop.write("gone.py", VIOLATION)
    shop.write(
        "cut.py", "def f():\n    a()\n    b()\n\n\ndef g():\n    c()\n\n\ndef h():\n    d()\n"
    )
    git(shop, "init")
    git(shop, "add", ".")
    git(shop, "commit", "-m", "Start")
    assert shop.run("review", "--diff", "HEAD").code == 0 and not endpoint.requests
    (shop.root / "gone.py").unlink()
    shop.write("cut.py", "def f():\n    a()\n\n\ndef g():\n    c()\n")
    shop.write("app.py", SHOP.replace("sum(", "max("))
    shop.write("new.py", VIOLATION)

    result = shop.run("review", "--diff", "HEAD", "--json")

    first_lines = sorted(code_sent(body).splitlines()[1] for body in endpoint.requests)
    assert first_lines == [VIOLATION.strip(), "def f():", "def total(self):"]
    assert places(result) == [("new.py", 1)]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["missing.py"], "does not exist"),
        (["app.py::lable"], "did you mean `label`?"),
        (["app.py:40-50"], "no lines 40-50"),
        (["--diff", "HEAD"], "not in a git repository"),
        (["--format", "sarf"], "no format `sarf`: did you mean `sarif`?"),
        (["--max-calls", "0"], "above 0"),
    ],
)
def test_bad_input_gets_one_sentence(shop, endpoint, words, said):
    result = shop.run("review", *words)
    assert (result.code, endpoint.requests) == (2, []) and said in result.err
