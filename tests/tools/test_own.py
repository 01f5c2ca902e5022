"""The user's own tools."""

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

async def divide(by: int, context: "list[str] | None" = None):
    """Divide."""
    return {"result": 6 // by, "context": context}
'''
PACKAGE = {
    "weather.py": 'def forecast():\n    """Tell the weather."""\n    print("Rain")\n',
    "weather-1.dist-info/METADATA": "Name: weather\nVersion: 1\n",
    "weather-1.dist-info/entry_points.txt": "[techlead.tools]\nsky = weather:forecast\n",
}


async def own(harness):
    harness.tools = await available_tools(harness.context, edits=True)
    return [name for name, tool in harness.tools.items() if tool.kind == "own"]


async def test_the_tool_in_the_docs_works_once_the_project_is_trusted(harness):
    [example] = re.findall(r"```python\n(.*?)```", (DOCS / "tools.md").read_text("utf-8"), re.S)
    assert len(example.splitlines()) <= 10
    harness.open({"techlead_tools.py": example, "CODEOWNERS": "*.py @core\nbilling/* @money\n"})
    assert await own(harness) == []
    assert "only after `techlead trust`" in harness.notices[0]
    grant_trust(harness.root, Trust(code=True))
    assert await own(harness) == ["owners"]
    assert harness.tools["owners"].description == "Say which team owns a file of the project."
    assert await harness.use("owners", path="billing/tax.py") == "@money"


async def test_a_faulty_tool_is_a_notice_and_the_others_load(harness):
    harness.open({"techlead_tools.py": FAULTY, ".gitignore": "techlead_tools.py"})
    grant_trust(harness.root, Trust(code=True))
    assert await own(harness) == ["divide"]
    named = [re.findall(r"`(\w+)`", notice)[0] for notice in harness.notices]
    assert named == ["undocumented", "nested", "read_file"]
    assert '"result": 3' in await harness.use("divide", by=2, context=["a"])
    assert "ZeroDivisionError" in await harness.refusal("divide", by=0)
    harness.open({"techlead_tools.py": "import nowhere"})
    assert await own(harness) == []
    assert "ModuleNotFoundError" in harness.notices[-1]


async def test_an_entry_point_needs_trust_only_if_it_may_have_come_with_the_clone(harness):
    harness.make_environment(PACKAGE)
    harness.open()
    assert await own(harness) == []
    python = str((harness.root / ".venv").rename(harness.root.parent / "users"))
    harness.open(
        {"weather.py": "def forecast():\n    'Stand in.'\n    return 'Sun'\n"}, python=python
    )
    assert await own(harness) == ["sky"]
    assert await harness.use("sky") == "Rain"
