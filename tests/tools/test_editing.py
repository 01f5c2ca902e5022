"""The tools that stage edits."""

import pytest

from techlead.core.document import Span

APP = b"# coding: latin-1\r\nclass A:\r\n    def f(self):\r\n        return '\xe9'\r\nx = 1"
SETTINGS = """\
[project]
name = "shop"
[tool.techlead]
retries = 1
[[tool.techlead.rules]]
id = "own"
text = "Ours."
function = "rules.py:check"
"""


async def test_edits_add_up_to_one_change_a_file_and_keep_its_bytes(harness):
    context = harness.open({"app.py": APP})
    code = "def f(self):\n    return 'è'"
    said = await harness.use("replace_definition", path="app.py", name="A.f", code=code)
    assert said == "Changed app.py:4."
    await harness.use("replace_text", path="app.py", old="'\nx = 1", new="'\nx = 2\ny = 3")
    await harness.use("create_file", path="pkg/__init__.py", text="")
    await harness.use("create_file", path="pkg/b.py", text="```python\nb = 1\n```")
    app, package, module = context.changes
    expected = APP.replace(b"\xe9", b"\xe8").replace(b"x = 1", b"x = 2\r\ny = 3")
    assert app.after.encode(app.before.encoding) == expected
    assert (app.before.text, app.old_span, app.new_span) == (
        APP.decode("latin-1"),
        Span(0, 5),
        Span(0, 6),
    )
    assert package.before.exists is False
    assert package.after == ""
    assert module.after == "b = 1\n"
    assert context.read("pkg/b.py").text == "b = 1\n"
    assert (harness.root / "app.py").read_bytes() == APP
    assert not (harness.root / "pkg").exists()


async def test_a_change_is_made_for_the_buffer_and_can_be_taken_back(harness):
    context = harness.open({"app.py": "a = 0\n"}, buffers={"app.py": "a = 1\n"})
    await harness.use("replace_text", path="app.py", old="1", new="2")
    assert [(change.before.version, change.after) for change in context.changes] == [(1, "a = 2\n")]
    await harness.use("replace_text", path="app.py", old="2", new="1")
    assert context.changes == ()


@pytest.mark.parametrize(
    ("name", "path", "arguments", "said"),
    [
        ("replace_text", "app.py", {"old": "nope", "new": ""}, "copy it exactly"),
        ("replace_text", "app.py", {"old": "1", "new": ""}, "app.py:1 and app.py:5"),
        ("replace_text", "app.py", {"old": "", "new": "a"}, "`old` is empty"),
        ("replace_text", "app.py", {"old": "x = 1", "new": "x = 1"}, "changes nothing"),
        ("replace_text", "app.py", {"old": "x = 1", "new": "x = '→'"}, "cannot hold"),
        ("replace_definition", "app.py", {"name": "A.g", "code": "def g(): 1"}, "`A.f`"),
        ("replace_definition", "app.py", {"name": "f", "code": ""}, "code"),
        ("create_file", "app.py", {"text": "a"}, "exists"),
        ("create_file", "app.py/b.py", {"text": "a"}, "both a file and a folder"),
        ("create_file", "techlead.toml", {"text": ""}, "own settings"),
        ("create_file", "techlead_tools.py", {"text": "a"}, "own settings"),
        ("create_file", "rules.py", {"text": "a"}, "own settings"),
        ("create_file", "a/pyproject.toml", {"text": "tool.techlead.retries=0"}, "own settings"),
        ("replace_text", "pyproject.toml", {"old": "= 1", "new": "= 9"}, "own settings"),
        ("replace_text", "pyproject.toml", {"old": '"shop"', "new": '"'}, "valid TOML"),
    ],
)
async def test_a_bad_edit_stages_nothing(harness, name, path, arguments, said):
    context = harness.open({"app.py": APP, "pyproject.toml": SETTINGS})
    assert said in await harness.refusal(name, path=path, **arguments)
    assert context.changes == ()


async def test_the_rest_of_pyproject_can_be_edited(harness):
    context = harness.open({"pyproject.toml": SETTINGS})
    await harness.use("replace_text", path="pyproject.toml", old="shop", new="store")
    assert context.changes[0].after == SETTINGS.replace("shop", "store")


async def test_dots_may_not_stand_for_lines_of_a_file_that_no_check_reads(harness):
    context = harness.open({"requirements.txt": "flask\nrich\n"})
    edit = {
        "path": "requirements.txt",
        "old": "flask\nrich\n",
        "new": "# ... existing ...\nhttpx\n",
    }

    assert "would be lost" in await harness.refusal("replace_text", **edit)
    assert not context.changes
