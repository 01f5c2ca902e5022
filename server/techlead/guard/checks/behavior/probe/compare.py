"""Whether two runs of one input did the same, and if not, where they part."""

from __future__ import annotations

import itertools
import math
import re
from typing import Any, Iterator, NamedTuple

from .effects.log import CALL, COMMAND, QUERY, REMARK
from .snapshot import order
from .values import MADE_UP, Node, from_json, kind_of, render, walk
from .version import Run

_TOLERANCE = 1e-9
_STATES = ("printed", "complained", "receiver", "files", "environment", "database", "mail")
_UNCHANGED = Node("raw", "it was")
_NEVER_REACHED = Node("raw", "an error before it")
_LIKE_ITS_BASE = re.compile(
    r"OrderedDict|defaultdict|Counter|frozenset|InstrumentedList|QuerySet|_.*"
)


class Difference(NamedTuple):
    step: int
    aspect: str
    """`outcome`, `argument`, `variable`, `events`, `shared`, `error`, or one of the states."""
    old: Any
    new: Any
    which: Any = None
    """The argument's position, or the variable's name."""
    doubt: str = ""
    """Why it may not matter, if so. Then it only warns."""


def same(a: Any, b: Any) -> bool:
    """Equal in all that surely matters. NaN equals itself, and rounding errors are forgiven."""
    return mismatch(a, b) is not True


def mismatch(a: Any, b: Any) -> bool | str:
    """False if two values are alike, True if they differ, or what it is that may not matter."""
    if not (isinstance(a, Node) and isinstance(b, Node)) or "number" in (a.kind, b.kind):
        return _scalar_mismatch(a, b)
    doubt: bool | str = False
    if a.kind == b.kind == "function":
        return a.name != b.name and "it is another function"
    if a[:2] == b[:2] == ("typed", "Pattern"):
        return a != b and "the two patterns may match the same texts"
    if a[:2] != b[:2]:
        if a.kind == b.kind == "object" and a.name[0] == b.name[0] == "_":
            doubt = "the name of a private class"
        elif (bare := (_base(a), _base(b))) != (a, b):
            return mismatch(*bare) is True or "only the type of a collection differs"
        else:
            return True
    if len(a.items) != len(b.items):
        return True
    first, second = a.items, b.items
    keys = ((x.items[0], y.items[0]) for x, y in zip(first, second))
    if a.kind == "dict" and not all(x == y or same(x, y) for x, y in keys):
        doubt = "only the order of a dict differs"
        first, second = (tuple(sorted(side, key=order)) for side in (first, second))
    for x, y in zip(first, second):
        found = mismatch(x, y)
        if found is True:
            return True
        doubt = doubt or found
    return doubt


def _base(value: Node) -> Any:
    """A collection without its type, if that is one that can be used as its base is."""
    is_alike = value.kind == "typed" and _LIKE_ITS_BASE.fullmatch(value.name)
    return value.items[0] if is_alike else value


def _scalar_mismatch(a: Any, b: Any) -> bool | str:
    kinds = {
        side.name.partition("(")[0] if kind_of(side) == "number" else kind_of(side)
        for side in (a, b)
    }
    x, y = (side.items[0] if kind_of(side) == "number" else side for side in (a, b))
    if not (isinstance(x, (int, float)) and isinstance(y, (int, float))):
        if kinds == {"NoneType", "float"} and (x != x or y != y):
            return "a missing value is spelled another way"
        return bool(x != y)
    if x != y and not ("float" in map(kind_of, (x, y)) and _is_close(x, y)):
        return True
    if len(kinds) == 1:
        return kinds == {"Decimal"} and a.name != b.name and "the number of decimal places"
    return "int" not in kinds or "bool" in kinds or "the numbers are equal, but of other types"


def _is_close(x: float, y: float) -> bool:
    try:
        both_nan = math.isnan(x) and math.isnan(y)
        return both_nan or math.isclose(x, y, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)
    except OverflowError:
        return False


def find_difference(old: Run, new: Run) -> Difference | None:
    """The first difference that surely matters."""
    found = find_any_difference(old, new)
    return None if found is None or found.doubt else found


def find_any_difference(old: Run, new: Run) -> Difference | None:
    """The first difference that surely matters, or with none, the first that may."""
    # Unlike `==`, this tells 1 from True.
    if repr(old.effects) == repr(new.effects):
        return None
    doubtful = None
    for difference in differences(old, new):
        if not difference.doubt:
            return difference._replace(doubt=_doubt_of_stand_ins(old, new, difference.step))
        doubtful = doubtful or difference
    return doubtful


def differences(old: Run, new: Run) -> Iterator[Difference]:
    if "printed" not in new.effects[-1] and len(new.effects) < len(old.effects):
        # A run that was cut short does not say at which step.
        yield Difference(len(old.effects) - 1, "outcome", old.effects[-1], new.effects[-1])
    for step, (a, b) in enumerate(zip(old.effects, new.effects)):
        is_whole = "printed" in a and "printed" in b
        outcome = _ending(a) != _ending(b) or _json_mismatch(a.get("value"), b.get("value"))
        events = list(_event_differences(step, a["events"], b["events"])) if is_whole else []
        if outcome is True:
            yield from (e for e in events if not e.doubt and render(e.old).startswith("http."))
        if outcome and "<" in render(from_json(a.get("value"))):
            # What was asked of a collaborator says more than the made-up answer that came of it.
            yield from (found._replace(doubt="") for found in events if outcome is True)
        if outcome:
            yield Difference(step, "outcome", a, b, None, _doubt(outcome))
        if not is_whole:
            continue
        for aspect, x, y, which in _parts(a, b):
            if found := _json_mismatch(x, y):
                yield Difference(step, aspect, from_json(x), from_json(y), which, _doubt(found))
        if "error" in a and "error" in b and len(a["asserted"]) > len(b["asserted"]):
            # The errors may be of one kind, though the old code's came later, from the test.
            source, x = a["asserted"][len(b["asserted"])]
            yield Difference(step, "asserted", from_json(x), _NEVER_REACHED, source)
        yield from events
        if a["shared"] != b["shared"]:
            yield Difference(step, "shared", a["shared"], b["shared"])
        if a.get("message") != b.get("message") and (a.get("meant") or b.get("meant")):
            yield Difference(step, "message", a, b, None, "only the error's message differs")
        if a.get("has_cause") and b.get("meant") and not b.get("has_cause"):
            yield Difference(step, "cause", a, b, None, "only the error's `__cause__` differs")
        if "error" in a and a.get("lazily") != b.get("lazily"):
            yield Difference(step, "timing", a, b, None, "only the time of the error differs")


def _parts(a: dict[str, Any], b: dict[str, Any]) -> Iterator[tuple[str, Any, Any, Any]]:
    for position, (x, y) in enumerate(zip(a["arguments"], b["arguments"])):
        yield "argument", x, y, position
    for aspect in _STATES:
        yield aspect, a[aspect], b[aspect], None
    for name in dict.fromkeys((*a["variables"], *b["variables"])):
        x, y = (side["variables"].get(name, _UNCHANGED) for side in (a, b))
        yield "variable", x, y, name
    for (source, x), (_, y) in zip(a["asserted"], b["asserted"]):
        yield "asserted", x, y, source


def _event_differences(step: int, old: list[Any], new: list[Any]) -> Iterator[Difference]:
    if repr(old) == repr(new):
        return
    sides = [[(weight, from_json(event)) for weight, event in side] for side in (old, new)]
    commands = {event.name for side in sides for weight, event in side if weight == COMMAND}

    def only(*weights: str) -> list[list[Node]]:
        return [[event for weight, event in side if weight in weights] for side in sides]

    acts = only(COMMAND, CALL)
    if parting := _parting(*acts):
        doubt = ""
        ordered = [[event for event in side if event.name in commands] for side in acts]
        if not _parting(*ordered) and not _parting(*map(_distinct, acts)):
            doubt = "only the order or number of calls whose results are used"
        elif len(acts[0]) == len(acts[1]) and all(map(_is_same_call, *acts)):
            doubt = "an argument is passed in another way"
        yield Difference(step, "events", *parting, None, doubt)
    if parting := _parting(*map(_distinct, only(QUERY))):
        yield Difference(step, "events", *parting, None, "no input showed that it matters")
    if parting := _parting(*only(REMARK)):
        is_message = all(event is None or event.kind == "event" for event in parting)
        doubt = "only a message differs" if is_message else "that matters if the value is kept"
        yield Difference(step, "events", *parting, None, doubt)


def _distinct(events: list[Node]) -> list[Node]:
    return [event for _, event in sorted({render(event): event for event in events}.items())]


def _parting(old: list[Node], new: list[Node]) -> tuple[Node | None, Node | None] | None:
    """The first events that differ. One is None if its version only left the other out."""
    for index, (a, b) in enumerate(itertools.zip_longest(old, new)):
        if a is None or b is None or not same(a, b):
            is_dropped = len(old) > len(new) and b in old[index:]
            is_added = len(new) > len(old) and a in new[index:]
            return None if is_added else a, None if is_dropped else b
    return None


def _is_same_call(a: Node, b: Node) -> bool:
    """Whether they are equal, or may be if the parameters that one names are the other's."""
    named = [
        {item.name: item.items[0] for item in e.items if kind_of(item) == "keyword"} for e in (a, b)
    ]
    values = [
        sorted(
            render(item.items[0] if kind_of(item) == "keyword" else item) for item in event.items
        )
        for event in (a, b)
    ]
    agree = all(same(named[0][name], named[1][name]) for name in named[0].keys() & named[1].keys())
    is_moved = a.name == b.name and len(named[0]) != len(named[1]) and values[0] == values[1]
    return same(a, b) or (is_moved and agree)


def _doubt_of_stand_ins(old: Run, new: Run, step: int) -> str:
    """Why a stand-in, which does not know what the real object does, may be all that differs."""
    a, b = (run.effects[min(step, len(run.effects) - 1)] for run in (old, new))
    if not (old.members or new.members):
        return ""
    if any("meant" in side and not (side["meant"] or side["injected"]) for side in (a, b)):
        return "the real object may not raise this" if _ending(a) != _ending(b) else ""
    if _writes(a) != _writes(b):
        return ""
    dropped, added = old.members - new.members, new.members - old.members
    reads = [any(not name.endswith("!") for name in side) for side in (dropped, added)]
    is_swapped = all(reads) or (dropped and added and "with" in dropped | added)
    return "the real object may do the same either way" if is_swapped else ""


def _writes(effect: dict[str, Any]) -> set[str]:
    """The SQL statements that a step sent to change data."""
    commands = (from_json(event) for weight, event in effect.get("events", ()) if weight == COMMAND)
    return {render(event) for event in commands if event.name == "execute"}


def _doubt(found: bool | str) -> str:
    return "" if found is True else str(found)


def _ending(effect: dict[str, Any]) -> tuple[Any, ...]:
    how = "raised" if effect["how"] in ("misused", "exhausted") else effect["how"]
    return how, effect.get("error"), (how != "raised" and effect.get("via")) or ""


def _json_mismatch(a: Any, b: Any) -> bool | str:
    return repr(a) != repr(b) and mismatch(from_json(a), from_json(b))


def is_literal(value: Any) -> bool:
    """Whether the source of `value` gives something that is equal to what it was taken from."""
    opaque = ("raw", "object", "iterable", "number", "typed", "function", *MADE_UP)
    return all(kind_of(part) not in opaque and part == part for part in walk(value))


def locate(old: Any, new: Any, longest: int) -> tuple[str, Any, Any]:
    """A way into both values, such as `[0].total`, to parts that differ and can be written."""
    if not (isinstance(old, Node) and isinstance(new, Node)) or old[:2] != new[:2]:
        return "", old, new
    if is_literal(old) and len(render(old)) <= longest:
        return "", old, new
    found = []
    if old.kind in ("list", "tuple") and len(old.items) == len(new.items):
        found = [(f"[{i}]", a, b) for i, (a, b) in enumerate(zip(old.items, new.items))]
    elif old.kind == "typed":
        found = [("", old.items[0], new.items[0])]
        found.append(("", *(Node("object", "", side.items[1:]) for side in (old, new))))  # type: ignore[arg-type]
    elif old.kind in ("dict", "object"):
        olds, news = members_of(old), members_of(new)
        absent = Node("raw", "unset")
        public_first = sorted({**olds, **news}, key=lambda way: way.startswith("._"))
        found = [(way, olds.get(way, absent), news.get(way, absent)) for way in public_first]
    for way, a, b in sorted(found, key=lambda part: same(part[1], part[2])):
        if mismatch(a, b):
            further, a, b = locate(a, b, longest)
            return way + further, a, b
    return "", old, new


def members_of(value: Node) -> dict[str, Any]:
    if value.kind == "object":
        return {f".{item.name}": item.items[0] for item in value.items}
    return {f"[{render(item.items[0])}]": item.items[1] for item in value.items}
