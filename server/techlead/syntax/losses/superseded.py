"""Removed statements whose work may now be done out of sight, or no longer be called for."""

from techlead.syntax.losses.flow import Flow
from techlead.syntax.losses.steps import Step
from techlead.syntax.losses.tokens import calls_in


def is_superseded(step: Step, flow: Flow) -> bool:
    return (
        _ended_a_loop_now_endless(step, flow)
        or _led_to_an_exit_now_in_its_place(step, flow)
        or _stored_what_a_base_now_gets(step, flow)
        or _set_up_what_a_call_now_makes(step, flow)
    )


def _ended_a_loop_now_endless(step: Step, flow: Flow) -> bool:
    """Whether it came after a loop that ran out, and the function now ends in one that cannot."""
    old, new = (
        [outer for outer in side if not outer.parent]
        for side in (flow.alignment.old, flow.alignment.new)
    )
    if step.role != "raise" or len(old) < 2 or step is not old[-1] or not new:
        return False
    has_a_break = any(
        inner.role == "break" and new[-1] in inner.ancestors for inner in flow.alignment.new
    )
    return old[-2].role in ("for", "while") and new[-1].key == "while True :" and not has_a_break


def _led_to_an_exit_now_in_its_place(step: Step, flow: Flow) -> bool:
    """Whether it is a `break`, and a later `return` or `raise` has moved up into its branch."""
    if step.role != "break":
        return False
    exits = {
        old.key
        for old in flow.alignment.old
        if old.role in ("return", "raise") and old.statement.head.start > step.statement.head.start
    }
    return any(new.key in exits and new.path == step.path for new in flow.alignment.new)


def _stored_what_a_base_now_gets(step: Step, flow: Flow) -> bool:
    """Whether it set an attribute from parameters that are newly passed to an `__init__`."""
    given = step.terms & (flow.parameters or frozenset()) - {"self"}
    return bool(step.attribute and given) and any(
        new.callee == "__init__" and given <= gain.keys()
        for new, gain in flow.alignment.gains.items()
    )


def _set_up_what_a_call_now_makes(step: Step, flow: Flow) -> bool:
    """Whether it worked on a local function or class that some other code now provides."""
    provided = {
        name
        for old, new in flow.alignment.edited.items()
        if old.role == "def" and new.role == "=" and set(calls_in(new.tokens)) - flow.old_calls
        for name in new.binds
    }
    is_set_up = step.role == "call" or bool(step.attribute)
    uses = step.terms - set(calls_in(step.tokens))
    return flow.parameters is not None and is_set_up and not provided.isdisjoint(uses)
