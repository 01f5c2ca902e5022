"""From asking for a change to the saved file."""

import json
import threading

import pytest
from playwright.sync_api import expect

from techlead.core.actions import ACTIONS
from tests.e2e.editor import shown_as
from tests.e2e.samples import LOOP, LOOP_FUNCTION, SUM, SUM_FUNCTION, fenced
from tests.support.endpoint import Hang, HttpFault, Scripted
from tests.support.verdicts import all_pass, violation

pytestmark = pytest.mark.e2e


@pytest.fixture(autouse=True)
def agreeable_model(model):
    model.script(fenced(SUM_FUNCTION))
    model.script_structured(all_pass)


def test_right_click_to_an_accepted_edit(editor):
    file = editor.open("prices.py", LOOP)
    items = editor.open_submenu("result = 0")
    expect(items).to_contain_text([action.title for action in ACTIONS.values()])
    editor.screenshot("menu")
    editor.choose(items.filter(has_text="Simplify"))

    review = editor.review
    expect(review.verdict).to_have_text("Not tested")
    expect(review.proposed).to_contain_text(shown_as("return sum(prices)"))
    for name in ("shape", "ruff", "types", "behavior", "judge"):
        expect(review.check(name)).to_contain_text("passed")
    expect(review.check("tests")).to_contain_text("skipped")
    expect(review.cost).to_contain_text("1 attempt · 2 model calls")
    expect(review.buttons).to_have_text(["Accept", "Revise…", "Discard"])
    expect(editor.unsaved_tabs).to_have_count(0)
    editor.screenshot("passed")

    review.press("Accept")
    review.wait_until_closed()
    assert editor.save(file) == SUM


def test_the_lightbulb_offers_every_action_and_asks_for_an_instruction(editor, model):
    file = editor.open("bulb.py", LOOP)
    model.script(fenced("result += price\n"))
    actions = editor.open_lightbulb("result = result + price")
    for action in ACTIONS.values():
        expect(actions.filter(has_text=f"Tech Lead: {action.title}")).to_be_visible()
    editor.screenshot("lightbulb")
    editor.choose_in_lightbulb(actions.filter(has_text="Edit with instruction"))
    editor.answer("Edit with instruction", "add in place")

    editor.review.press("Accept")
    assert editor.save(file) == LOOP.replace("result = result + price", "result += price")
    assert "add in place" in json.dumps(model.requests[0])


def test_revise_replaces_the_diff_and_remembers_the_earlier_turn(editor, model):
    file = editor.open("revised.py", LOOP)
    kept_loop = LOOP_FUNCTION.replace("result = result + price", "result += price")
    model.script(fenced(SUM_FUNCTION), fenced(kept_loop))
    editor.click_line("result = 0")
    editor.command("Tech Lead: Edit with instruction…")
    editor.answer("Edit with instruction", "make it shorter")
    expect(editor.review.proposed).to_contain_text("sum(prices)")

    editor.review.press("Revise…")
    editor.answer("Revise", "keep the loop")
    expect(editor.review.proposed).to_contain_text(shown_as("result += price"))
    expect(editor.tabs.filter(has_text="proposed")).to_have_count(1)
    expect(editor.waiting_status).to_be_hidden()
    follow_up = json.dumps(model.requests[2])
    for earlier in ("make it shorter", "sum(prices)", "keep the loop"):
        assert earlier in follow_up

    editor.review.press("Accept")
    assert editor.save(file) == LOOP.replace(LOOP_FUNCTION, kept_loop)


def test_a_closed_diff_waits_and_a_discarded_one_leaves_nothing(editor, model):
    file = editor.open("discarded.py", LOOP)
    model.script_structured(violation("zen", "return sum(prices)", "An empty list gives 0."))
    editor.right_click("result = 0", "Simplify")
    expect(editor.review.verdict).to_have_text("Not tested")
    expect(editor.source.locator(".squiggly-warning").first).to_be_visible()
    editor.screenshot("warned")

    editor.review.close()
    expect(editor.waiting_status).to_contain_text("1 to review")
    editor.waiting_status.click()
    editor.review.press("Discard")

    editor.review.wait_until_closed()
    expect(editor.source.locator(".squiggly-warning")).to_have_count(0)
    expect(editor.waiting_status).to_be_hidden()
    expect(editor.unsaved_tabs).to_have_count(0)
    assert file.read_text() == LOOP


def test_write_tests_creates_a_file(editor, model):
    editor.open("basket.py", LOOP)
    tests = "from basket import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n"
    model.script(fenced(tests))
    created = editor.project / "tests" / "test_basket.py"
    editor.right_click("result = 0", "Write tests")
    expect(editor.review.proposed).to_contain_text("test_total")
    editor.screenshot("write-tests")
    assert not created.exists()

    editor.review.press("Accept")
    assert editor.save(created) == tests


def test_the_status_bar_cancels_a_run(editor, model):
    editor.open("slow.py", LOOP)
    model.script(Hang())
    editor.right_click("result = 0", "Fix")
    model.wait_for_requests(1)
    expect(editor.run_status).to_contain_text("Fix: total")
    editor.screenshot("running")

    editor.run_status.click()
    model.wait_for_disconnects()
    expect(editor.run_status).to_be_hidden()
    assert len(model.requests) == 1
    assert not editor.review.is_open()


def test_a_diff_takes_no_keystrokes_from_a_user_who_is_typing(editor, model):
    file = editor.open("typing_on.py", LOOP)
    answer = threading.Event()
    model.script(Scripted(fenced(SUM_FUNCTION), hold=answer))
    editor.right_click("result = 0", "Simplify")
    model.wait_for_requests(1)
    typed = "  # "
    editor.type_at_end_of("return min(prices)", typed)
    answer.set()

    def type_a_digit_and_look():
        nonlocal typed
        typed += (digit := str(len(typed) % 10))
        editor.page.keyboard.type(digit)
        return editor.review.verdict.is_visible()

    editor.wait_until(type_a_digit_and_look, "the evidence")
    editor.page.keyboard.type(" end", delay=50)
    editor.review.press("Accept")
    editor.review.wait_until_closed()
    assert editor.save(file) == SUM.replace("min(prices)", f"min(prices){typed} end")


def test_a_second_result_does_not_replace_the_one_being_read(editor, model):
    editor.open("two_runs.py", LOOP)
    answer = threading.Event()
    documented = 'def cheapest(prices):\n    """The lowest price."""\n    return min(prices)\n'
    model.script(Scripted(fenced(SUM_FUNCTION), hold=answer), fenced(documented))
    editor.right_click("result = 0", "Simplify")
    model.wait_for_requests(1)
    editor.right_click("return min(prices)", "Add docstring")
    editor.review.wait_until_open()

    answer.set()
    expect(editor.waiting_status).to_contain_text("1 to review")
    expect(editor.review.proposed).to_contain_text("lowest")
    editor.review.press("Discard")
    editor.review.wait_until_closed()
    editor.waiting_status.click()
    expect(editor.review.proposed).to_contain_text("sum(prices)")


def test_an_error_from_the_endpoint_shows_as_text(editor, model):
    editor.open("broken.py", LOOP)
    model.script(HttpFault.saying(400, "See [this](command:workbench.action.showCommands) $(bug)"))
    editor.right_click("result = 0", "Fix")

    message = editor.notifications.locator(".notification-list-item-message")
    expect(message).to_contain_text("command:workbench.action.showCommands")
    expect(message.locator("a, .codicon")).to_have_count(0)
