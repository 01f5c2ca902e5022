"""The judge check with a small model, which gets one yes-or-no question a rule."""

import json

import pytest

from techlead.core.actions import ACTIONS
from techlead.core.changes import FileChange
from techlead.core.document import Document, Span, split_lines
from techlead.core.errors import BudgetError
from techlead.core.project import Project, ProjectSettings
from techlead.core.user_settings import load_user_settings
from techlead.guard.checks.judge.check import check_judge
from techlead.guard.intent import settle_intent
from techlead.guard.submission import Submission
from techlead.llm.models import Models
from tests.support.contexts import run_context
from tests.support.model_processes import RecordingHost
from tests.support.verdicts import SMALL_MODEL, doubt, lines_offered

BEFORE = "def total(prices):\n    tax = 2\n    return sum(prices)\n"
AFTER = "def total(prices):\n    tax = 2\n    net = float(sum(prices))\n    return net + tax\n"
MONEY = {"id": "money", "text": "Money is never a float.", "bad": "fee = 1.5", "good": "fee = 15"}
YES, NO = doubt(0.1), doubt(0.9)


@pytest.fixture
def judge(endpoint, tmp_path):
    async def run(*replies, line="return net + tax", after=AFTER, rules=(MONEY,), **flags):
        endpoint.script(*replies)
        endpoint.script_structured({"line": line})
        spans = [Span(0, len(split_lines(text))) for text in (BEFORE, after)]
        change = FileChange(Document(tmp_path / "app.py", BEFORE), after, *spans)
        project = Project(tmp_path, ProjectSettings.model_validate({"rules": list(rules)}))
        models = Models(load_user_settings(flags={"model": SMALL_MODEL, **flags}))
        gateway = models.open(RecordingHost())
        try:
            return await check_judge(
                Submission(
                    change,
                    settle_intent(ACTIONS["edit"], ["Add the tax"]),
                    run_context(project, gateway),
                )
            )
        finally:
            await models.close()

    return run


def found(result):
    return [(finding.rule, finding.severity, finding.line) for finding in result.findings]


# Rules that can refuse come first: python-only, money, zen. A broken rule other than the first
# is then asked of the old code, and if that breaks it too, of the added lines alone.
CASES = {
    "all obeyed": ([YES], "passed", [], 3),
    "off topic": ([NO], "failed", [("python-only", "error", 4)], 2),
    "a new offence": ([YES, NO, YES], "failed", [("money", "error", 4)], 4),
    "an old offence": ([YES, NO, NO, YES], "passed", [], 5),
    "a new offence beside an old one": ([YES, NO], "failed", [("money", "error", 4)], 5),
    "some doubt about taste": ([YES, YES, doubt(0.6)], "passed", [], 3),
    "little doubt about taste": ([YES, YES, NO, YES], "warned", [("zen", "warning", 4)], 5),
    "plain words": (["Yes", "No.", "yes"], "failed", [("money", "error", 4)], 4),
    "neither word": ([YES, "It depends", YES], "skipped", [], 3),
}


@pytest.mark.parametrize(("replies", "status", "findings", "calls"), CASES.values(), ids=CASES)
async def test_verdicts(judge, endpoint, replies, status, findings, calls):
    result = await judge(*replies)
    assert (result.status, found(result), len(endpoint.requests)) == (status, findings, calls)


async def test_only_the_last_message_varies_with_the_change(judge, endpoint):
    await judge(YES)
    await judge(YES, after=AFTER.replace("net", "gross"))

    for first, second in zip(endpoint.requests[:3], endpoint.requests[3:], strict=True):
        assert first["messages"][:-1] == second["messages"][:-1]
        assert "gross" in second["messages"][-1]["content"]


async def test_the_line_is_picked_among_the_new_ones_with_secrets_masked(judge, endpoint):
    after = AFTER.replace("net = float(sum(prices))", 'password = "hunter-77-old"')

    result = await judge(NO, after=after, line='password = "SECRET_1_HIDDEN"')

    assert lines_offered(endpoint.requests[-1]) == [
        'password = "SECRET_1_HIDDEN"',
        "return net + tax",
    ]
    assert "hunter-77" not in json.dumps(endpoint.requests)
    assert found(result) == [("python-only", "error", 3)]


async def test_many_rules_fit_the_usual_budget_but_not_one_that_the_user_set(judge):
    rules = [{**MONEY, "id": f"rule-{number}"} for number in range(25)]
    assert (await judge(YES, rules=rules)).status == "passed"
    with pytest.raises(BudgetError):
        await judge(YES, rules=rules, budget={"calls": 20})


async def test_a_refusal_stands_when_its_line_is_invented(judge):
    assert found(await judge(NO, line="dance()")) == [("python-only", "error", 3)]


async def test_a_rules_examples_are_turns_that_come_before_the_code(judge, endpoint):
    await judge(YES)
    system, *turns = (message["content"] for message in endpoint.requests[1]["messages"])
    assert MONEY["text"] in system and "fee = 15" in turns[0] and "fee = 1.5" in turns[2]
    assert (turns[1], turns[3]) == ("yes", "no")


async def test_the_fallback_model_refuses_by_built_in_rules_only(judge):
    assert (await judge(NO, model="smollm2-1.7b")).status == "failed"
    result = await judge(YES, NO, YES, model="smollm2-1.7b")
    assert result.status == "warned" and "only warn" in result.detail
