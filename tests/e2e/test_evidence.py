"""Counterexamples and Refine's ideas, as VS Code shows them."""

import threading

import pytest
from playwright.sync_api import expect

from tests.e2e.editor import shown_as
from tests.e2e.samples import fenced
from tests.support.endpoint import Scripted
from tests.support.verdicts import all_pass

pytestmark = pytest.mark.e2e

LIMIT = '''\
def limit(n: int | None) -> int:
    """How many rows to show. Zero means none."""
    if n is None:
        return 10
    return n
'''
FALSY = LIMIT[: LIMIT.index("    if n")] + "    return n or 10\n"
LARGER = '''\
def larger(a: int, b: int) -> int:
    """
    >>> larger(1, 2)
    2
    """
    pass
'''


def test_a_counterexample_shows_inline_and_can_be_kept(editor, model):
    editor.open("paging.py", LIMIT)
    model.script(fenced(FALSY))
    editor.right_click("if n is None", "Simplify")

    review, said = editor.review, "limit(0) returned 0, now returns 10"
    expect(editor.thread.body).to_contain_text(shown_as(said))
    review.open()
    expect(review.evidence.locator(".counterexample")).to_contain_text(said)
    editor.wait_until(lambda: said in "".join(review.marked_text()), "the input in the diff")
    editor.screenshot("counterexample")
    review.press("Keep as a test")
    expect(review.proposed).to_contain_text(shown_as("assert limit(0) == 0"))
    expect(review.check("tests")).to_contain_text("1 new test ran")
    review.press("Discard")
    expect(editor.thread.verdict).to_have_text(["Refused"])


def test_my_own_change_is_checked_without_a_model(editor, model):
    editor.open("mine.py", LIMIT)
    editor.type_at_end_of("return n", " or 10")
    editor.command("Tech Lead: Check my refactoring")

    thread = editor.thread
    expect(thread.verdict).to_have_text("Check failed")
    expect(thread.body).to_contain_text("limit(0)")
    expect(thread.choices).to_have_text(["Close", "Diff and evidence"])
    expect(editor.source.locator(".squiggly-error").first).to_be_visible()
    editor.screenshot("check-my-changes")
    editor.page.keyboard.type("0")
    expect(thread.verdict).to_have_text("Out of date")
    assert model.requests == []


def test_refine_shows_its_stages_and_ideas(editor, model):
    file = editor.open("ideas.py", LARGER)
    bodies = ["max(a, b)", "(a, b)[a < b]", "b", "min(a, b)"]
    model.script(*(fenced(LARGER.replace("pass", f"return {body}")) for body in bodies))
    judging, criticizing = threading.Event(), threading.Event()

    def judge_or_critic(body):
        if "idea_1" not in str(body["response_format"]):
            return Scripted(all_pass(body), hold=judging)
        ideas = body["messages"][-1]["content"].split("\nIdea ")[1:]
        flaw = {"quote": "return b", "problem": "It ignores a."}
        flaws = {f"idea_{idea[0]}": [flaw] if "return b\n" in idea else [] for idea in ideas}
        best = next(idea[0] for idea in ideas if "max" in idea)
        return Scripted({**flaws, "best": best}, hold=criticizing)

    model.script_structured(judge_or_critic)
    editor.right_click("def larger", "Refine selection")
    editor.answer("Refine selection", "")

    editor.review.open()
    editor.page.mouse.move(300, 600)
    evidence = editor.review.evidence
    for view in (evidence.locator(".so-far"), editor.thread.body):
        expect(view).to_contain_text("tests passed")
    in_the_bar = editor.page.locator('[id="techlead.techlead.checks"]')
    expect(in_the_bar).to_contain_text("ruff")
    for item in (in_the_bar, editor.run_status):  # VS Code hides what does not fit.
        expect(item).to_be_in_viewport(ratio=0.5)
    editor.screenshot("checks-so-far")
    judging.set()
    expect(evidence.locator(".stage.now")).to_have_text("critique")
    expect(evidence.locator(".idea")).to_have_count(3)
    expect(evidence.locator(".so-far")).to_have_count(0)
    editor.screenshot("refining")
    criticizing.set()
    expect(evidence.locator(".why")).to_contain_text("won")
    expect(editor.review.proposed).to_contain_text("max(a,")
    expect(evidence.locator(".idea", has_text="It ignores a.")).to_contain_text("larger(")
    expect(editor.review.diff.locator(".line-insert").first).to_be_visible()
    editor.screenshot("refined")

    evidence.get_by_role("button", name="Pick").click()
    expect(editor.review.proposed).to_contain_text(shown_as("return b"))
    expect(evidence.locator(".dissent")).to_contain_text("1 of 3 votes")
    expect(editor.thread.verdict).to_have_text("Tested, with warnings")
    editor.screenshot("picked")
    editor.thread.press("Pick")
    expect(editor.review.proposed).to_contain_text("max(a,")

    other = evidence.locator(".idea", has_text="(a, b)[a < b]")
    other.get_by_role("button", name="Diff").click()
    expect(editor.review.proposed).to_contain_text(shown_as("(a, b)[a < b]"))
    other.get_by_role("button", name="Take").click()
    assert editor.save(file) == LARGER.replace("pass", "return (a, b)[a < b]")
