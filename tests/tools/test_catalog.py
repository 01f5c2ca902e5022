"""Which tools are offered, and how a function becomes one."""

import pytest

from techlead.core.errors import BudgetError
from techlead.tools.catalog import available_tools
from techlead.tools.errors import ToolError
from techlead.tools.tool import tool
from techlead.tools.truncation import MOST_CHARACTERS
from tests.support.reference import DOCS


async def test_edits_and_the_web_are_offered_only_when_allowed(harness):
    plain = await available_tools(harness.open(), edits=False)
    assert {tool.kind for tool in plain.values()} == {"read", "run"}
    everything = await available_tools(harness.open(web={"allow": True}), edits=True)
    assert {tool.kind for tool in everything.values()} == {"read", "run", "edit", "web"}
    page = (DOCS / "tools.md").read_text(encoding="utf-8")
    for name, offered in everything.items():
        fields = offered.arguments.model_json_schema()["properties"]
        assert {field["type"] for field in fields.values()} <= {"string", "integer"}
        assert 0 < len(offered.description) <= 100
        assert f"`{name}({', '.join(fields)})`" in page


async def test_a_tool_comes_from_its_signature_and_its_output_is_bounded(harness):
    @tool("read")
    async def shout(context, word: str, times: int = 2) -> str:
        """Say a word
        loudly."""
        return word * times

    assert (shout.name, shout.description) == ("shout", "Say a word loudly.")
    assert await shout.call(harness.open(), shout.arguments(word="ha")) == "haha"
    long = await shout.call(harness.context, shout.arguments(word="ha", times=9000))
    assert len(long) <= MOST_CHARACTERS
    assert long.endswith("more characters: ask for less.]")


@pytest.mark.parametrize(("raised", "seen"), [(KeyError, ToolError), (BudgetError, BudgetError)])
async def test_a_bug_in_a_tool_does_not_end_the_run_but_the_budget_does(harness, raised, seen):
    @tool("read")
    async def fail(context) -> str:
        """Fail."""
        raise raised("x")

    with pytest.raises(seen):
        await fail.call(harness.open(), fail.arguments())
