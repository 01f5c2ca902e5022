"""Inputs and what they did, in words."""

from __future__ import annotations

from typing import Any

from .compare import Difference, locate
from .shapes import bind
from .snapshot import ITEMS
from .values import Node, from_json, render

_LONGEST = 100
_PAST = {"returns": "returned", "yields": "yielded", "raises": "raised", "prints": "printed"}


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
        "unbuilt": f"cannot be given its arguments ({detail})",
    }.get(how, f"raises {error}" + ("" if value is None else f"({_show(value)})"))


def tell_aspect(difference: Difference, case: Node, shape: Node | None) -> tuple[str, str]:
    """What old and new did differently, each in the present tense."""
    _, aspect, old, new, which = difference
    if aspect == "outcome":
        told = tell_outcome(old), tell_outcome(new)
        if told[0] != told[1] or old.get("value") == new.get("value"):
            return told
        way, a, b = locate(from_json(old["value"]), from_json(new["value"]), 0)
        verb, place = told[0].split()[0], f" at {way}" if way else ""
        a, b = _apart(a, b)
        return f"{verb} {a}{place}", f"{verb} {b}{place}"
    if aspect in ("printed", "complained"):
        where = " to stderr" if aspect == "complained" else ""
        a, b = (
            f"prints {side}{where}".replace("prints ''", "prints nothing")
            for side in _apart(old, new)
        )
        return a, b
    name = {"receiver": "self", "files": "the files in its folder"}.get(aspect, which)
    if aspect == "argument":
        name = argument_name(case.items[difference.step], shape, which)
    way, a, b = locate(old, new, _LONGEST)
    a, b = _apart(a, b)
    return f"leaves {name}{way} as {a}", f"leaves {name}{way} as {b}"


def tell_difference(difference: Difference, case: Node, shape: Node | None) -> str:
    """A difference in words, such as "limit(0) returned 0, now returns 10"."""
    old, new = tell_aspect(difference, case, shape)
    verb, _, rest = old.partition(" ")
    if verb == "leaves":
        new = f"leaves it{new[len(old.partition(' as ')[0]) :]}"
    elif case.items[-1].kind == "name" and not case.name and new.startswith("returns"):
        return f"{tell_input(case)} was {rest}, now is {new.partition(' ')[2]}"
    return f"{tell_input(case)} {_PAST.get(verb, 'left')} {rest}, now {new}"


def argument_name(step: Node, shape: Node | None, position: int) -> str:
    bound = bind(step, shape) if shape and step.kind == "call" else None
    name = bound[position][0].name if bound else ""
    return name if name.isidentifier() else "argument"


def _apart(a: Any, b: Any) -> tuple[str, str]:
    """Both values, cut so that what tells them apart is left in."""
    x, y = render(a), render(b)
    common = next((i for i, (p, q) in enumerate(zip(x, y)) if p != q), min(len(x), len(y)))
    if common > _LONGEST - 20:
        x, y = f"...{x[common - 20 :]}", f"...{y[common - 20 :]}"
    return _clip(x), _clip(y)


def _show(value: Any) -> str:
    return _clip(render(value))


def _clip(text: str, longest: int = _LONGEST) -> str:
    return text if len(text) <= longest else f"{text[: longest - 3]}..."
