import subprocess
import sys
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from techlead.guard.checks.behavior.check import check_behavior
from tests.support.sandboxes import BACKEND_NAMES, force_backend, write_files

CASES = tomllib.loads(Path(__file__).with_name("cases.toml").read_text(encoding="utf-8"))
LIMIT = "def limit(n: int | None) -> int:\n    if n is None:\n        return 10\n    return n\n"
FALSY = "def limit(n: int | None) -> int:\n    return n or 10\n"
SCRAMBLE = (
    "import zlib\n\ndef opens(code):\n    return zlib.crc32(code.encode()) % 99991 == 10626\n"
)


@pytest.mark.parametrize("name", CASES)
async def test_case(name, submit):
    case = CASES[name]
    after = case["code"].replace(case["old"], case["new"])
    result = await check_behavior(submit(case["code"], after))
    assert (result.name, result.status) == ("behavior", case["status"]), result.detail
    assert case["says"] in result.detail
    if result.status == "failed" and case.get("test", True):
        assert "def test_" in result.counterexample.test


async def test_the_counterexample_is_a_test_that_only_the_old_code_passes(submit, tmp_path):
    result = await check_behavior(submit(LIMIT, FALSY))
    [finding] = result.findings
    assert (finding.line, finding.message) == (2, "limit(0) returned 0, now returns 10")
    script = f"{result.counterexample.test}\ntest_limit_keeps_its_behavior()"
    codes = []
    for text in (LIMIT, FALSY):
        (tmp_path / "app.py").write_text(text)
        run = subprocess.run([sys.executable, "-Bc", script], cwd=tmp_path, capture_output=True)
        codes.append(run.returncode)
    assert codes == [0, 1]


async def test_methods_whose_types_are_costly_to_guess_do_not_use_up_the_search(submit):
    names = [f"p{number}" for number in range(12)]
    costly = "".join(
        f"\n    def other_{number}(self, {', '.join(names)}):\n"
        "        for _ in range(1400):\n            sum(range(200))\n"
        f"        return {' + '.join(f'len({name})' for name in names)} + None\n"
        for number in range(8)
    )
    before = f"class Shop:\n    def limit(self, n: int) -> int:\n        return n\n{costly}"
    result = await check_behavior(submit(before, before.replace("return n\n", "return n or 1\n")))
    assert result.status == "failed", result.detail
    assert "limit(0) returned 0, now returns 1" in result.detail


async def test_every_backend_gives_the_same_result(submit, monkeypatch):
    details = set()
    for name in BACKEND_NAMES * 2:
        force_backend(monkeypatch, name)
        before = "def total(xs):\n    return sum(x for x in xs if x % 7)\n"
        details.add((await check_behavior(submit(before, before.replace("7", "9")))).detail)
    assert len(details) == 1
    assert "now returns" in details.pop()


async def test_a_change_that_may_alter_behavior_is_shown_and_not_refused(submit):
    result = await check_behavior(submit(LIMIT, FALSY, action="fix"))
    assert (result.status, result.counterexample) == ("passed", None)
    assert [row.text for row in result.diff.rows] == ["limit(0): 0 -> 10"]


async def test_moved_statements_are_not_passed_as_layout(submit):
    result = await check_behavior(submit("A = 1\nB = A\nA = 2\n", "A = 1\nA = 2\nB = A\n"))
    assert result.status == "skipped"


async def test_nothing_runs_without_a_sandbox(submit, monkeypatch, tmp_path):
    force_backend(monkeypatch, None)
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    result = await check_behavior(submit(trap + LIMIT, trap + FALSY))
    assert result.status == "skipped"
    assert not (tmp_path / "ran").exists()


async def test_each_version_imports_its_own_neighbors(submit, tmp_path):
    write_files(tmp_path, {"src/shop/__init__.py": ""})
    rates = submit("RATE = 2\n", "RATE = 3\n", "src/shop/rates.py").change
    code = "from .rates import RATE\n\ndef tax(n: int):\n    return n * RATE\n"
    change = submit(code, code.replace("n * RATE", "RATE * n"), "src/shop/tax.py")
    result = await check_behavior(replace(change, others=(rates,)))
    assert result.detail == "tax(1) returned 2, now returns 3."
    assert result.counterexample.test.startswith("from shop.tax import tax\n")


async def test_a_module_that_is_not_the_one_imported_is_not_compared(submit):
    result = await check_behavior(submit(LIMIT, FALSY, "errno.py"))
    assert result.status == "skipped"
    assert "another copy of it was imported" in result.detail


@pytest.mark.parametrize("source", ["call site", "recording"])
async def test_inputs_come_from_the_rest_of_the_project(source, submit, tmp_path):
    submission = submit(SCRAMBLE, SCRAMBLE.replace("crc32", "adler32"))
    if source == "call site":
        write_files(tmp_path, {"door.py": "import app\n\ncode = 'open sesame'\napp.opens(code)\n"})
    else:
        call = {"path": "/stage/app.py", "function": "opens", "extra": [], "imports": {}}
        submission.cache.recorded_calls += ["junk", call | {"named": {"code": "'open sesame'"}}]
    result = await check_behavior(submission)
    assert result.detail == "opens('open sesame') returned True, now returns False."


async def test_a_function_that_cannot_be_compared_is_named(submit):
    code = "def one():\n    return 1\n\ndef load(n: int):\n    return n.first(1)\n"
    result = await check_behavior(submit(code, code.replace("1", "+1")))
    assert result.status == "warned"
    assert "to one, run " in result.detail
    assert "Not compared: load (" in result.detail


async def test_the_hunk_at_fault_is_blamed(submit):
    code = "def price(n: int):\n    net = n * 2\n" + "    net += 0\n" * 8 + "    return net + 1\n"
    result = await check_behavior(
        submit(code, code.replace("n * 2", "2 * n").replace("+ 1", "- 1"))
    )
    assert [finding.line for finding in result.findings] == [11]


async def test_only_the_real_callers_of_a_method_with_a_common_name_are_run(submit):
    code = (
        "class Shelf:\n    def get(self, n: int):\n        return n * 2\n\n"
        "def first(n: int):\n    return Shelf().get(n)\n\n"
    ) + "".join(f"def other{n}(row: dict):\n    return row.get('a')\n\n" for n in range(50))
    result = await check_behavior(submit(code, code.replace("n * 2", "2 * n")))
    assert result.status == "passed"
    assert "inputs to Shelf.get, first, run " in result.detail


async def test_a_variable_that_the_import_needs_is_asked_for(submit):
    start = "import os\n\nURL = os.environ['DATABASE_URL']\n\n"
    result = await check_behavior(submit(start + LIMIT, start + FALSY))
    assert result.status == "skipped"
    assert result.grant.variables == ("DATABASE_URL",)
    assert "techlead trust" in result.remedy


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_line_endings_make_no_difference(project, ending):
    project.settings('checks.types = "off"')
    old, new = (text.replace("\n", ending) for text in (LIMIT, FALSY))
    result = project.check(old, new, "--same-behavior")
    assert result.check("behavior")["detail"] == "limit(0) returned 0, now returns 10."
