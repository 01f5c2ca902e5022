"""An instruction can ask for the same behavior in words, whichever way it is given."""

import pytest

from techlead.core.actions import ACTIONS
from techlead.guard.intent import followed_up, settle_intent
from tests.support.agent import acting
from tests.support.cli import AREA, RIGHT_AREA, fenced


@pytest.mark.parametrize(
    ("instruction", "behavior"),
    [
        ("Simplify price", "same"),
        ("please clean up this function.", "same"),
        ("Simplify price, keeping its behavior", "same"),
        ("Use a dict here without changing the behaviour", "same"),
        ("Split it in two; behavior must stay the same", "same"),
        ("Simplify the error message", "compared"),
        ("Refactor to return cents", "compared"),
        ("Simplify this and raise on a negative price", "compared"),
        ("Fix the rounding, otherwise keep the behavior", "compared"),
        ("Add a discount but keep the existing behavior", "compared"),
        ("Change the behavior for empty lists", "free"),
        ("Keep the same behavior for empty lists and raise for None", "free"),
        ("Round the total", "free"),
    ],
)
def test_what_an_instruction_asks_of_behavior(instruction, behavior):
    assert settle_intent(ACTIONS["edit"], [instruction]).behavior == behavior


def test_a_follow_up_lifts_only_what_words_demanded():
    in_words = settle_intent(ACTIONS["edit"], ["Simplify price"])
    by_action = settle_intent(ACTIONS["simplify"])

    assert followed_up(in_words, "Raise on None").behavior == "compared"
    assert followed_up(by_action, "Raise on None").behavior == "same"


def test_follow_ups_do_not_lift_a_demand_that_the_words_only_repeated():
    by_flag = settle_intent(ACTIONS["edit"], ["Simplify price"], same_behavior=True)

    once = followed_up(by_flag, "Raise on None")

    assert once.behavior == "same"
    assert followed_up(once, "Round it").behavior == "same"


@pytest.mark.parametrize("words", [("edit", "app.py::area"), ("ask",)])
def test_simplify_in_words_is_compared(project, endpoint, words):
    endpoint.script(fenced(RIGHT_AREA))
    edit = {"path": "app.py", "name": "area", "code": RIGHT_AREA}
    endpoint.script_structured(acting([("replace_definition", edit)]))

    result = project.run(*words, "Simplify area", "--apply", "--json")

    assert result.check("behavior")["status"] == "failed"
    assert project.read() == AREA
