"""The tools that run code and tests."""

from techlead.sandbox import Limits
from techlead.tools import running
from techlead.tools.truncation import MOST_CHARACTERS

SHOP = {
    "src/shop/__init__.py": "def half(n):\n    return 2 / n\n",
    "tests/test_shop.py": (
        "from shop import half\n"
        "def test_zero():\n    assert half(0) == 0\n"
        "def test_two():\n    assert half(2) == 1\n"
    ),
}


async def test_code_runs_on_the_staged_project_and_cannot_write_to_the_real_one(harness):
    harness.open(SHOP)
    failure = await harness.use("run_python", code="import shop\nshop.half(0)")
    assert "src/shop/__init__.py:2, in half" in failure
    assert failure.endswith("ZeroDivisionError: division by zero\nIt ended with status 1.")
    await harness.use("replace_text", path="src/shop/__init__.py", old="2 / n", new="n / 2")
    code = "```python\nimport shop\nopen('made', 'w')\nshop.half(8)\n```"
    assert await harness.use("run_python", code=code) == "4.0"
    assert not (harness.root / "made").exists()


async def test_a_run_is_bounded_in_output_and_time(harness, monkeypatch):
    harness.open()
    output = await harness.use("run_python", code="for n in range(9000): print(n)")
    assert output.startswith("0\n1\n")
    assert output.endswith("\n8999")
    assert "lines cut: print less." in output
    assert len(output) <= MOST_CHARACTERS
    monkeypatch.setattr(running, "LIMITS", Limits(seconds=0.2))
    assert "ran for more than 0.2 s" in await harness.use("run_python", code="while True: pass")


async def test_failures_are_cited_and_a_staged_fix_is_seen(harness):
    harness.open(SHOP | {"pytest.ini": "[pytest]\naddopts = --disable-plugin-autoload"})
    assert (await harness.use("run_tests")).startswith(
        "1 failed, 1 passed\nFAILED tests/test_shop.py::test_zero "
        "(tests/test_shop.py:3, then src/shop/__init__.py:2): ZeroDivisionError"
    )
    await harness.use("replace_text", path="src/shop/__init__.py", old="2 / n", new="n / 2")
    assert await harness.use("run_tests", path="tests/test_shop.py::test_zero") == "1 passed"
    assert "No test files" in await harness.refusal("run_tests", path="src")


async def test_the_projects_own_command_is_used(harness):
    settings = "[tool.techlead]\ntests.command = 'python check.py'\n"
    harness.open({"pyproject.toml": settings, "check.py": "raise SystemExit('too sweet')"})
    output = await harness.use("run_tests")
    assert "exited with status 1" in output
    assert "too sweet" in output
