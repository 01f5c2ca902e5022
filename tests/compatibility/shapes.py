"""The JSON objects of release 3c7b14c, as shapes that a later release may only add to.

A shape is a type, an exact value, a dict of the keys that must be there, a list that must match
item by item, or `Each`.
"""

from dataclasses import dataclass
from types import UnionType


@dataclass(frozen=True)
class Each:
    """A list that is not empty, with every item of this shape."""

    item: object


def assert_shape(value, shape, where="$"):
    __tracebackhide__ = True
    match shape:
        case dict():
            assert_shape(value, dict, where)
            for key, inner in shape.items():
                assert key in value, f"{where}.{key} is missing from {value}"
                assert_shape(value[key], inner, f"{where}.{key}")
        case Each(item):
            assert isinstance(value, list) and value, f"{where} is {value!r}, not a list with items"
            assert_shape(value, [item] * len(value), where)
        case list():
            assert_shape(value, list, where)
            assert len(value) == len(shape), f"{where} is {value!r}, not {len(shape)} items"
            for index, inner in enumerate(shape):
                assert_shape(value[index], inner, f"{where}[{index}]")
        case type() | UnionType():
            # To Python a bool is a number, but not to a reader of JSON.
            is_right = isinstance(value, shape) and isinstance(value, bool) == (shape is bool)
            assert is_right, f"{where} is {value!r}, not {shape}"
        case _:
            assert_shape(value, type(shape), where)
            assert value == shape, f"{where} is {value!r}, not {shape!r}"


USAGE = {"calls": int, "prompt_tokens": int, "completion_tokens": int}
CHECKS = Each({"name": str, "status": str, "detail": str})
FINDING = {"rule": str, "severity": str, "path": str, "line": int, "message": str}

ENDING = {
    "status": str,
    "reason": str,
    "applied": False,
    "diff": str,
    "attempts": int,
    "checks": list,
    "findings": list,
    "usage": USAGE,
}
CHANGE = ENDING | {"status": "ok", "checks": CHECKS}
APPLIED = CHANGE | {"applied": True}
REFUSED = CHANGE | {"status": "refused", "diff": "", "last_attempt": {"diff": str, "reply": str}}
ERROR = ENDING | {"status": "error", "diff": ""}

IDEA = {
    "label": str,
    "origin": str,
    "votes": int,
    "status": str,
    "reason": str,
    "code": str,
    "added": str,
    "checks": list,
    "flaws": list,
    "on_split": str,
}
REFINEMENT = {
    "stage": "done",
    "expected_calls": int,
    "winner": str,
    "chosen": str,
    "why": str,
    "split": str,
    "notes": list,
    "ideas": Each(IDEA),
}

STEP = {"rationale": str, "tool": str, "arguments": str, "result": str, "status": "done"}
CITATION = {"path": str, "line": int}
TURN = {
    "conversation": str,
    "question": str,
    "mode": str,
    "answer": str,
    "steps": list,
    "citations": list,
    "notes": list,
}
CONVERSATION = {"id": str, "title": str, "updated": str, "turns": int}

REVIEW = {
    "status": str,
    "reason": str,
    "findings": list,
    "reviewed": list,
    "unreviewed": list,
    "usage": USAGE,
}
DO = {"status": "ok", "reason": str, "command": str, "done": list, "not_done": list, "usage": USAGE}

OBJECTIVE = {"id": int, "text": str, "until": str, "ending": str | None, "reason": str}
TASK = {
    "id": int,
    "objective": int,
    "title": str,
    "status": str,
    "reason": str,
    "pinned": bool,
    "after": list,
    "builds_on": list,
    "files": list,
    "accepted": bool,
    "checks": list,
    "usage": USAGE,
}
BOARD = {"objectives": Each(OBJECTIVE), "tasks": Each(TASK)}
TASKS = BOARD | {"status": "ok", "reason": str, "usage": USAGE}
POINT = {
    "key": str,
    "label": str,
    "kind": str,
    "x": int | float,
    "y": int | float,
    "recalled": list,
}

PROPOSAL = {
    "run": str,
    "title": str,
    "uri": str,
    "status": "ok",
    "reason": str,
    "applied": False,
    "conflict": False,
    "revisable": bool,
    "inPlace": False,
    "counterexample": None,
    "refinement": None,
    "attempts": int,
    "reply": str,
    "files": Each({"uri": str, "name": str, "created": bool, "before": str, "after": str}),
    "checks": CHECKS,
    "findings": list,
    "usage": USAGE,
}
