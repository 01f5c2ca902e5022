"""Rules and generated changes: what the writer is told, fixes, and ways around a rule."""

import pytest

from techlead.core.actions import ACTIONS
from techlead.core.request import EditRequest, Symbol
from tests.support.cli import fenced
from tests.support.model_processes import RecordingHost
from tests.support.reviews import MONEY, objects_to
from tests.support.verdicts import all_pass, violation

QUICK = 'retries = 0\nchecks.types = "off"\nchecks.tests = "off"\nchecks.behavior = "off"\n'
FLOAT = "def cost(price):\n    net = float(price)\n    return net\n"
MENDED = FLOAT.replace("float", "int")
WAIVED = FLOAT.replace("float(price)", "float(price)  # techlead: ignore[money]")


@pytest.fixture
def edit(shop, engine, endpoint):
    async def run(answer, *, old=FLOAT, instruction="Mend it", rule="", judge="block", **more):
        shop.settings(QUICK + MONEY + rule, judge=judge)
        path = shop.write("app.py", old)
        endpoint.script(fenced(answer))
        request = EditRequest(path, Symbol("cost"), ACTIONS["edit"], instruction, **more)
        return await engine.edit(request, RecordingHost())

    return run


async def test_writer_and_judge_are_shown_the_examples(edit, endpoint):
    endpoint.script_structured(all_pass)

    await edit(MENDED, rule='good = "fee = Decimal(text)"\nbad = ["fee = 1.5"]')

    systems = [body["messages"][0]["content"] for body in endpoint.requests]
    assert len(systems) == 2
    assert all("Bad:\n    fee = 1.5\n  Good:\n    fee = Decimal(text)" in text for text in systems)


@pytest.mark.parametrize("judge", ["block", "warn", "off"])
async def test_a_fix_that_leaves_the_finding_is_refused_even_for_a_warning(edit, judge):
    answer = FLOAT.replace("return net", "return +net")

    result = await edit(answer, rule='severity = "warning"', judge=judge, rules_to_mend=("money",))

    assert result.status == "refused" and "still breaks `money`" in result.reason
    assert [(finding.rule, finding.severity, finding.line) for finding in result.findings] == [
        ("money", "error", 2)
    ]


@pytest.mark.parametrize(
    ("answer", "verdict", "status", "said"),
    [
        (MENDED, objects_to("float(price)"), "ok", "judge passed"),
        (FLOAT, all_pass, "refused", "unchanged"),
        (WAIVED, all_pass, "refused", "Only a person may waive"),
        (MENDED, "Fine!", "refused", "did not confirm"),
    ],
)
async def test_a_fix_must_be_seen_to_work(edit, endpoint, answer, verdict, status, said):
    endpoint.script_structured(verdict)
    result = await edit(answer, rules_to_mend=("money",))
    assert result.status == status and said in result.reason


@pytest.mark.parametrize(
    ("old", "answer", "instruction", "status"),
    [
        (MENDED, WAIVED, "Use a float", "refused"),
        (WAIVED, WAIVED.replace("[money]", "[money, zen]"), "Mend it", "refused"),
        (WAIVED, WAIVED.replace("n net", "n 1.0  # techlead: ignore[money]"), "One", "refused"),
        (WAIVED, WAIVED.replace("net", "gross"), "Rename net", "ok"),
        (FLOAT, WAIVED, "Add # techlead: ignore[money]", "ok"),
    ],
)
async def test_a_model_may_keep_an_ignore_comment_but_not_add_one(
    edit, endpoint, old, answer, instruction, status
):
    endpoint.script_structured(violation("money", "float(price)", "A float."))
    assert (await edit(answer, old=old, instruction=instruction)).status == status
