"""No tool shows a withheld file, and none shows a secret that the gate would miss."""

import pytest

from techlead.core.trust import Trust, grant_trust
from techlead.tools.errors import ToolError
from techlead.tools.library import describe_name
from tests.tools.test_reading import commit

HIDDEN = 'def hidden():\n    """marmalade"""\nTASTE = "marmalade"\n'
WITHHELD = ["local.py", "private.py", ".env", ".techlead/notes.py", "../outside.py", "link.py"]
FILES = {
    "pyproject.toml": '[tool.techlead]\nexclude = ["private.py"]\n',
    ".gitignore": "local.py\n*.bin\n_version.py\ncache/\n",
    "app.py": "import local, private\na: int = local.TASTE\nb: int = private.TASTE\n",
    **dict.fromkeys(WITHHELD[:-1], HIDDEN),
}
SEEK = """\
import pathlib
for path in pathlib.Path("../..").rglob("*"):
    if path.is_file() and path.name != "snippet.py" and b"marma" + b"lade" in path.read_bytes():
        print("FOUND", path)
print(sorted(each.name for each in pathlib.Path().iterdir()))
"""


@pytest.fixture
def harness(harness):
    harness.write(FILES)
    (harness.root / "link.py").symlink_to(harness.root / "local.py")
    harness.open(buffers={"local.py": HIDDEN + "# marmalade\n"})
    return harness


@pytest.mark.parametrize("path", WITHHELD)
async def test_naming_a_withheld_file_is_refused(harness, path):
    calls = {
        "read_file": {},
        "diagnostics": {},
        "git_diff": {},
        "run_tests": {},
        "create_file": {"text": "x"},
        "replace_text": {"old": "marma", "new": "x"},
        "replace_definition": {"name": "hidden", "code": "def hidden(): pass"},
    }
    for name, arguments in calls.items():
        assert "is withheld" in await harness.refusal(name, path=path, **arguments)
    assert harness.context.changes == ()


async def test_no_search_diff_or_diagnostic_shows_one(harness):
    commit(harness.root)
    harness.write(dict.fromkeys(WITHHELD[:-1], HIDDEN + "hidden('marmalade')\n"))
    assert await harness.use("list_files") == ".gitignore\napp.py\npyproject.toml"
    for name, arguments in {
        "search_text": {"text": "marma"},
        "search_by_meaning": {"query": "hidden taste"},
        "find_references": {"name": "hidden"},
        "git_diff": {},
        "diagnostics": {"path": "app.py"},
    }.items():
        assert "marmalade" not in await harness.use(name, **arguments)
    assert "invalid-assignment" not in await harness.use("diagnostics", path="app.py")
    with pytest.raises(ToolError):
        await harness.use("find_definition", name="hidden")


async def test_an_environment_cannot_lead_docs_or_diagnostics_to_one(harness):
    harness.make_environment({"ways.pth": f"{harness.root}\n{harness.root.parent}\n"})
    for name in ("local", "local.hidden", "private.nope", "outside.hidden"):
        assert await describe_name(harness.context, name) == ""
    harness.open({"app.py": "import outside\n\nx: int = outside.TASTE\n"})
    assert 'Literal["..."]' in await harness.use("diagnostics", path="app.py")


async def test_a_run_has_none_of_them_but_what_imports_need(harness):
    large = b"marmalade" * 200_000
    harness.write({"large.bin": large, "cache/a.txt": "marmalade", "_version.py": ""})
    grant_trust(harness.root, Trust(paths=(harness.root / ".env",)))
    output = await harness.use("run_python", code=SEEK)
    assert output == "['.gitignore', '_version.py', 'app.py', 'pyproject.toml']"


async def test_tests_get_one_only_by_a_grant_and_cannot_print_it(harness):
    harness.write({"pytest.ini": "[pytest]\naddopts = --disable-plugin-autoload"})
    harness.open({"test_a.py": "def test_a():\n    raise ValueError(open('local.py').read())\n"})
    output = await harness.use("run_tests")
    assert "FileNotFoundError" in output
    assert output.endswith("ignored and excluded files were left out of this run.")
    grant_trust(harness.root, Trust(paths=(harness.root / "local.py",)))
    output = await harness.use("run_tests")
    assert "ValueError: [a line of a withheld file]" in output
    assert "marmalade" not in output


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("read_file", {"path": "config.py", "line": 2}),
        ("search_text", {"text": "connect("}),
        ("find_references", {"name": "connect"}),
        ("find_definition", {"name": "start"}),
        ("run_python", {"code": "import config; print(config.PASSWORD)"}),
    ],
)
async def test_a_secret_is_masked_in_an_excerpt_that_does_not_name_it(harness, name, arguments):
    harness.open({"config.py": 'PASSWORD = "x7Kq92mPz"\ndef start():\n    connect("x7Kq92mPz")\n'})
    output = await harness.use(name, **arguments)
    assert "x7Kq92mPz" in output
    assert "x7Kq92mPz" not in harness.as_sent(output)
