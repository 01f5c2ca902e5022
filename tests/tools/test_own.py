import re

from techlead.core.trust import Trust, grant_trust
from techlead.tools.catalog import available_tools
from tests.support.reference import DOCS

FAULTY = '''\
from os.path import join

def undocumented(): pass

def nested(options: dict):
    """Takes too much."""

def read_file(path):
    """Takes a name that is not free."""

async def divide(by: int, bench: "list[str] | None" = None):
    """Divide."""
    return {"result": 6 // by, "bench": bench}
'''
PACKAGE = {
    "weather.py": 'def forecast():\n    """Tell the weather."""\n    print("Rain")\n',
    "weather-1.dist-info/METADATA": "Name: weather\nVersion: 1\n",
    "weather-1.dist-info/entry_points.txt": "[techlead.tools]\nsky = weather:forecast\n",
}


async def own(desk):
    desk.tools = await available_tools(desk.bench, edits=True)
    return [name for name, each in desk.tools.items() if each.kind == "own"]


async def test_the_tool_in_the_docs_works_once_the_project_is_trusted(desk):
    [example] = re.findall(r"```python\n(.*?)```", (DOCS / "tools.md").read_text("utf-8"), re.S)
    assert len(example.splitlines()) <= 10
    desk.open({"techlead_tools.py": example, "CODEOWNERS": "*.py @core\nbilling/* @money\n"})
    assert await own(desk) == []
    assert "only after `techlead trust`" in desk.notices[0]
    grant_trust(desk.root, Trust(code=True))
    assert await own(desk) == ["owners"]
    assert desk.tools["owners"].description == "Say which team owns a file of the project."
    assert await desk.use("owners", path="billing/tax.py") == "@money"


async def test_a_faulty_tool_is_a_notice_and_the_others_load(desk):
    desk.open({"techlead_tools.py": FAULTY, ".gitignore": "techlead_tools.py"})
    grant_trust(desk.root, Trust(code=True))
    assert await own(desk) == ["divide"]
    named = [re.findall(r"`(\w+)`", each)[0] for each in desk.notices]
    assert named == ["undocumented", "nested", "read_file"]
    assert '"result": 3' in await desk.use("divide", by=2, bench=["a"])
    assert "ZeroDivisionError" in await desk.refusal("divide", by=0)
    desk.open({"techlead_tools.py": "import nowhere"})
    assert await own(desk) == []
    assert "ModuleNotFoundError" in desk.notices[-1]


async def test_an_entry_point_needs_trust_only_if_it_may_have_come_with_the_clone(desk):
    desk.make_environment(PACKAGE)
    desk.open()
    assert await own(desk) == []
    python = str((desk.root / ".venv").rename(desk.root.parent / "users"))
    desk.open({"weather.py": "def forecast():\n    'Stand in.'\n    return 'Sun'\n"}, python=python)
    assert await own(desk) == ["sky"]
    assert await desk.use("sky") == "Rain"
