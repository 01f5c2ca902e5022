"""Inputs and what they did, in words."""

from __future__ import annotations

import re
from typing import Any, Sequence

from .compare import Difference, locate
from .shapes import bind
from .snapshot import ITEMS
from .values import Node, from_json, render
from .version import Run

_LONGEST = 100
_PAST = {
    **{"returns": "returned", "yields": "yielded", "raises": "raised", "prints": "printed"},
    **{"calls": "called", "sets": "set", "gives": "gave", "does": "did", "leaves": "left"},
}
_STATES = {
    "receiver": "self",
    "files": "the files in its folder",
    "environment": "os.environ",
    "database": "the database's changed rows",
    "mail": "the mail that was sent",
}


def statements(case: Node) -> list[str]:
    steps = [render(step) for step in case.items]
    if not case.name:
        return steps
    return [f"{case.name} = {steps[0]}", *(case.name + step for step in steps[1:])]


def tell_input(case: Node) -> str:
    if case.name and len(case.items) <= 2:
        return _clip("".join(map(render, case.items)), 400)
    return _clip("; ".join(statements(case)), 400)


def tell_outcome(effect: dict[str, Any]) -> str:
    """An outcome in words, such as "returns 3" or "raises KeyError"."""
    how, detail, value = effect["how"], effect.get("detail"), from_json(effect.get("value"))
    error = str(effect.get("error", "")).rpartition(":")[2]
    if how == "returned":
        manner = {"await": " when awaited", "with": " when entered"}.get(effect.get("via", ""), "")
        return f"returns {_show(value)}{manner}"
    if how == "yielded":
        items = ", ".join(map(render, value.items)) + (", ..." if len(value.items) == ITEMS else "")
        manner = " asynchronously" if effect.get("via") else ""
        return f"yields {_clip(items) or 'nothing'}{manner}" + (f", then {error}" if error else "")
    return {
        "slow": "does not finish",
        "died": f"ends the process (status {detail})",
        "blocked": f"tries to {detail}",
        "unbuilt": f"fails while its arguments are made ({detail})",
    }.get(how, f"raises {error}" + ("" if value is None else f"({_show(value)})"))


def tell_aspect(difference: Difference, case: Node, shape: Node | None) -> tuple[str, str]:
    """What old and new did differently, each in the present tense."""
    _, aspect, old, new, which, _ = difference
    if aspect == "outcome":
        told = tell_outcome(old), tell_outcome(new)
        is_cut = all(text.endswith("...") for text in told) and old.get("via") == new.get("via")
        if (told[0] != told[1] and not is_cut) or old.get("value") == new.get("value"):
            return told
        way, a, b = locate(from_json(old["value"]), from_json(new["value"]), 0)
        verb, place = told[0].split()[0], f" at {way}" if way else ""
        if verb == "raises":
            verb = f"raises {old['error'].rpartition(':')[2]} with"
        a, b = _apart(a, b)
        return f"{verb} {a}{place}", f"{verb} {b}{place}"
    if aspect == "part":
        a, b = _apart(old, new)
        return f"returns {a} at {which}", f"returns {b} at {which}"
    if aspect == "events":
        return _tell_events(old, new)
    if aspect == "shared":
        first = next(group for group in (*old, *new) if (group in old) != (group in new))
        both = f"returns one object as both {first[0]} and {first[1]}"
        return (
            (both, "returns two")
            if first in old
            else (both.replace("one object", "two objects", 1).replace("both ", ""), "returns one")
        )
    if aspect == "message":
        a, b = _apart(Node("raw", old["message"]), Node("raw", new["message"]))
        error = old["error"].rpartition(":")[2]
        return f"raises {error}({a})", f"raises {error}({b})"
    if aspect == "cause":
        return f"{tell_outcome(old)} from another error", f"{tell_outcome(new)} by itself"
    if aspect == "timing":
        when = [" when iterated" if side.get("lazily") else " when called" for side in (old, new)]
        return tell_outcome(old) + when[0], tell_outcome(new) + when[1]
    if aspect == "asserted":
        way, a, b = locate(old, new, _LONGEST)
        a, b = _apart(a, b)
        return f"gives {a} for `{which}`{way}", f"gives {b}"
    if aspect in ("printed", "complained"):
        where = " to stderr" if aspect == "complained" else ""
        a, b = (
            f"prints {side}{where}".replace("prints ''", "prints nothing")
            for side in _apart(old, new)
        )
        return a, b
    name = _STATES.get(aspect, which)
    if aspect == "argument":
        name = argument_name(case.items[difference.step], shape, which)
    way, a, b = locate(old, new, _LONGEST)
    a, b = _apart(a, b)
    return f"leaves {name}{way} as {a}", f"leaves {name}{way} as {b}"


def tell_difference(
    difference: Difference, case: Node, shape: Node | None, runs: Sequence[Run], call: str = ""
) -> str:
    """A difference in words, such as "limit(0) returned 0, now returns 10"."""
    old, new = tell_aspect(difference, case, shape)
    verb, _, rest = old.partition(" ")
    call = call or tell_input(case)
    text = f"{call} {_PAST.get(verb, verb)} {rest}, now {new}"
    if verb == "leaves":
        text = f"{call} left {rest}, now leaves it{new[len(old.partition(' as ')[0]) :]}"
    elif case.items[-1].kind == "name" and not case.name and new.startswith("returns"):
        text = f"{call} was {rest}, now is {new.partition(' ')[2]}"
    text += tell_circumstances(runs)
    return f"{text} ({difference.doubt})" if difference.doubt else text


def as_row(
    difference: Difference, case: Node, shape: Node | None, runs: Sequence[Run], call: str
) -> dict[str, str]:
    """A difference as the call, and what it did before and after."""
    before, after = tell_aspect(difference, case, shape)
    if after == "does not":
        after = f"no longer {before}"
    elif after == "does":
        before, after = "does not", re.sub(r"^does not (\w+)", r"\1s", before)
    sides = {"before": as_cell(before), "after": as_cell(after)}
    return {"call": call + tell_circumstances(runs), **sides}


def as_cell(outcome: str) -> str:
    """An outcome in a row, where a plain result needs no verb."""
    return re.sub("^returns (?!one|two)", "", outcome)


def tell_circumstances(runs: Sequence[Run]) -> str:
    given = list(dict.fromkeys(note for run in runs for note in run.given))
    return f", when {_clip(' and '.join(given[:3]), 240)}" if given else ""


def tell_values(old: Any, new: Any) -> tuple[str, str, str]:
    """The way to where two values differ, and each of them there."""
    way, a, b = locate(old, new, _LONGEST)
    return (way, *_apart(a, b))


def _tell_events(old: Node | None, new: Node | None) -> tuple[str, str]:
    present = [event for event in (old, new) if event is not None]
    verbs = ["sets" if event.kind == "assign" else "calls" for event in present]
    if len(present) == 2:
        a, b = _apart(old, new, 2 * _LONGEST)
        return f"{verbs[0]} {a}", f"{verbs[1]} {b}"
    event = _clip(render(present[0]), 2 * _LONGEST)
    return (
        (f"{verbs[0]} {event}", "does not")
        if old
        else (f"does not {verbs[0][:-1]} {event}", "does")
    )


def argument_name(step: Node, shape: Node | None, position: int) -> str:
    bound = bind(step, shape) if shape and step.kind == "call" else None
    name = bound[position][0].name if bound else ""
    return name if name.isidentifier() else "argument"


def _apart(a: Any, b: Any, longest: int = _LONGEST) -> tuple[str, str]:
    """Both values, cut so that what tells them apart is left in."""
    x, y = render(a), render(b)
    common = next((i for i, (p, q) in enumerate(zip(x, y)) if p != q), min(len(x), len(y)))
    if common > min(longest - 20, 120):
        x, y = (f"{z[:24]}...{z[common - 30 :]}" for z in (x, y))
    return _clip(x, longest), _clip(y, longest)


def _show(value: Any) -> str:
    return _clip(render(value))


def _clip(text: str, longest: int = _LONGEST) -> str:
    return text if len(text) <= longest else f"{text[: longest - 3]}..."
