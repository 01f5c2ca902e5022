"""An object that stands in for a collaborator: it takes any call, records it, and answers.

Each answer is another stand-in, which acts as a number, a text, a list or a dict as it is used.
These agree with one another, so `if rows:` and `if len(rows) > 0:` go the same way.
"""

from __future__ import annotations

import dis
import operator
import re
import sys
from types import FrameType
from typing import Any, Iterator

from ..values import Node, kind_of, render
from .log import CALL, COMMAND, EFFECTS, QUERY
from .sql import is_query, statements_of

_QUESTION = re.compile(
    r"_*(get|is|has|can|find|count|exists|list|load|lookup|fetch|query|filter|select|where|order"
    r"|all|first|one|json|keys|items|values|to|as|total|size|len|now|today|match|search|copy)(_|$)"
)
_YES_OR_NO = re.compile(r"(is|has|can|should)_|exists$")
_LOGGING = ("debug", "info", "warning", "warn", "error", "exception", "critical")
_TEXT_METHODS = set(dir(str)) - set(dir(list)) - {"format", "join", "title", "translate"}
_STEADY = 3
"""Repeats of a call that get one answer. Later ones get others, so that polling comes to an end."""
_PASSING_ON = (
    "GET_AWAITABLE",
    "LOAD_CONST",
    "SEND",
    "YIELD_VALUE",
    "YIELD_FROM",
    "RESUME",
    "JUMP_BACKWARD_NO_INTERRUPT",
    "END_SEND",
    "CACHE",
)


class _State:
    def __init__(self, path: str, key: str, size: int | None, is_answer: bool) -> None:
        self.path, self.key, self.is_answer = path, key, is_answer
        self.fields: dict[Any, Any] = {}
        self.owner: StandIn | None = None
        self.member = ""
        self._size = size

    @property
    def size(self) -> int:
        """How many items it has. With none it is also false, 0 and the empty text."""
        if self._size is None:
            self._size = EFFECTS.pick(f"size {self.key}", (2, 1, 3, 0, 0))
        return self._size

    def value(self, like: Any) -> Any:
        """What it is, next to something of the type of `like`."""
        if isinstance(like, (str, bytes)):
            options = ["a", "b", "c", *EFFECTS.hints.get("texts", ())]
            text = options[EFFECTS.number(self.key) % len(options)] if self.size else ""
            return text.encode() if isinstance(like, bytes) else text
        if isinstance(like, bool):
            return bool(self.size)
        near = (int(n) + step for n in EFFECTS.hints.get("numbers", ()) for step in (0, 1, -1))
        numbers = [1, 2, 3, 7, *(number for number in near if number > 0)]
        return numbers[EFFECTS.number(self.key) % len(numbers)] if self.size else 0


class StandIn:
    _techlead: _State

    def __getattr__(self, name: str) -> Any:
        state = self._techlead
        if name in state.fields:
            EFFECTS.members.add(name)
            return state.fields[name]
        if name.startswith("__") or not EFFECTS.is_on:
            raise AttributeError(name)
        if name in _TEXT_METHODS and state.is_answer:
            return getattr(state.value(""), name)
        if name in ("rowcount", "lastrowid", "description") and "rows" in EFFECTS.memory:
            state = EFFECTS.memory["rows"]._techlead
        EFFECTS.members.add(name)
        member = _stand_in(f"{state.path}.{name}", f"{state.key}.{name}", None)
        member._techlead.owner, member._techlead.member = self, name
        return member

    def __setattr__(self, name: str, value: Any) -> None:
        _assign(self, name, f".{name}", value)

    def __setitem__(self, key: Any, value: Any) -> None:
        _assign(self, ("item", _spelled(key)), f"[{_spelled(key)}]", value)

    def __delitem__(self, key: Any) -> None:
        EFFECTS.note(COMMAND, EFFECTS.call(f"{self._techlead.path}.__delitem__", key))

    def __getitem__(self, key: Any) -> Any:
        state = self._techlead
        if isinstance(key, slice):
            return _items(self, state.size)[key]
        if ("item", _spelled(key)) in state.fields:
            return state.fields["item", _spelled(key)]
        if type(key) is int and not state.size:
            raise EFFECTS.inject(IndexError, f"{state.path}[{key}]")
        if type(key) is not int and key not in self:
            raise EFFECTS.inject(KeyError, f"{state.path}[{_spelled(key)}]")
        return _item(self, key % state.size if type(key) is int and key < 0 else key)

    def __contains__(self, key: Any) -> bool:
        state = self._techlead
        is_there = EFFECTS.pick(f"{_spelled(key)} in {state.key}", (True,) * 5 + (False,))
        return ("item", _spelled(key)) in state.fields or bool(state.size and is_there)

    def __iter__(self) -> Iterator[Any]:
        frame = sys._getframe(1)
        operation, count = frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 2]
        if dis.opname[operation] == "UNPACK_SEQUENCE":
            return iter(_items(self, count))
        source = EFFECTS.memory["rows"] if self is EFFECTS.memory.get("cursor") else self
        return iter(_items(source, len(source)))

    def __call__(self, /, *given: Any, **named: Any) -> Any:
        state = self._techlead
        if state.owner is not None:
            answer = _as_data(state.owner, state.member, given, named)
            if answer is not NotImplemented:
                return answer
        event = EFFECTS.call(state.path, *given, **named)
        EFFECTS.hand_over(event, (*given, *named.values()))
        # Passing an argument by its name instead of its place must not change the answer.
        values = (item.items[0] if kind_of(item) == "keyword" else item for item in event.items)
        key = f"{state.key}({sorted(map(render, values))})"
        weight = QUERY if _QUESTION.match(state.member) or state.member in _LOGGING else CALL
        if weight == CALL and _is_discarded(sys._getframe(1)):
            weight = COMMAND
            EFFECTS.members -= {state.member}
            EFFECTS.members.add(f"{state.member}!")
        answer = _answer(weight, event, key, can_fail=state.member not in _LOGGING)
        if _YES_OR_NO.match(state.member):
            return bool(answer)
        return answer

    def __enter__(self) -> Any:
        if not self._techlead.path.endswith(".cursor()"):
            EFFECTS.members.add("with")
            EFFECTS.note(COMMAND, EFFECTS.call(f"{self._techlead.path}.__enter__"))
        return self

    def __exit__(self, kind: Any, *_: Any) -> None:
        if not self._techlead.path.endswith(".cursor()"):
            EFFECTS.note(COMMAND, EFFECTS.call(f"{self._techlead.path}.__exit__", kind))

    async def __aenter__(self) -> Any:
        return self.__enter__()

    async def __aexit__(self, *ending: Any) -> None:
        self.__exit__(*ending)

    def __await__(self) -> Any:
        EFFECTS.note(CALL, Node("raw", f"await {self._techlead.path}"))
        yield from ()
        return self

    async def __aiter__(self) -> Any:
        for item in _items(self, len(self)):
            yield item

    def __len__(self) -> int:
        return self._techlead.size

    def __hash__(self) -> int:
        return hash(self._techlead.key)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, (str, bytes, int, float)):
            return bool(self._techlead.value(other) == other)
        return self is other or (isinstance(other, (list, dict)) and not (other or self))

    def __str__(self) -> str:
        return str(self._techlead.value(""))

    def __repr__(self) -> str:
        return f"<{self._techlead.path}>"

    def __format__(self, spec: str) -> str:
        return format(self._techlead.value(0 if spec[-1:] in tuple("dfg%,") else ""), spec)

    def __int__(self) -> int:
        return int(self._techlead.value(0))

    def __float__(self) -> float:
        return float(int(self))

    __index__ = __int__


def _operator(name: str, is_reflected: bool) -> Any:
    def operate(self: StandIn, other: Any) -> Any:
        other = int(other) if isinstance(other, StandIn) else other
        own = self._techlead.value(other)
        return getattr(operator, name)(*((other, own) if is_reflected else (own, other)))

    return operate


for _name in ("lt", "le", "gt", "ge", "add", "sub", "mul", "truediv", "floordiv", "mod"):
    setattr(StandIn, f"__{_name}__", _operator(_name, False))
    if len(_name) > 2:
        setattr(StandIn, f"__r{_name}__", _operator(_name, True))


def make_stand_in(name: str, fields: dict[str, Any]) -> StandIn:
    """A stand-in for an argument. Several of one name are numbered."""
    count = EFFECTS.repeats(f"argument {name}")
    name = f"{name}{count + 1}" if count else name
    made = _stand_in(name, name, 2, is_answer=False)
    made._techlead.fields.update(fields)
    return made


def _stand_in(path: str, key: str, size: int | None, is_answer: bool = True) -> StandIn:
    if key not in EFFECTS.memory:
        EFFECTS.memory[key] = made = StandIn()
        object.__setattr__(made, "_techlead", _State(path[-200:], key, size, is_answer))
    found: StandIn = EFFECTS.memory[key]
    return found


def _answer(weight: str, event: Node, key: str, can_fail: bool = True) -> Any:
    repeat = EFFECTS.repeats(key)
    if can_fail and EFFECTS.errors and EFFECTS.fails(key, repeat):
        EFFECTS.note(COMMAND if weight == CALL else weight, event)
        raise EFFECTS.inject(EFFECTS.pick(f"error {key}", EFFECTS.errors), render(event))
    EFFECTS.note(weight, event)
    answer = _stand_in(render(event), f"{key}{repeat // _STEADY}", 0 if repeat > 5 else None)
    # Code that tests for None expects that for "nothing", and may as well test for falsehood.
    if EFFECTS.hints.get("tests_none") and weight != COMMAND and not answer:
        EFFECTS.tell(f"{render(event)} returns None")
        return None
    return answer


def _as_data(owner: StandIn, method: str, given: tuple[Any, ...], named: dict[str, Any]) -> Any:
    """The answer of a cursor's or a dict's method, which have many routes to one effect."""
    state, memory = owner._techlead, EFFECTS.memory
    answer: Any = NotImplemented
    if statements := statements_of(method, given, named):
        for statement in statements:
            event = Node("event", "execute", (statement,))
            _answer(QUERY if is_query(statement) else COMMAND, event, statement)
            memory["rows"] = _stand_in(f"rows of {statement!r}", f"rows {statement}", None)
        memory["cursor"], answer = owner, memory["rows"]
    elif method == "cursor":
        answer = _stand_in(f"{state.path}.cursor()", f"{state.key}.cursor()", 2)
    elif method == "close" and state.path.endswith(".cursor()"):
        answer = None
    elif method in ("fetchall", "fetchone") and "rows" in memory:
        rows = _items(memory["rows"], len(memory["rows"]), 3)
        answer = rows
        if method == "fetchone":
            answer = next(iter(rows[EFFECTS.repeats(memory["rows"]._techlead.key) :]), None)
    elif method == "get" and state.path.endswith(("json()", "]")) and given and not named:
        answer = owner[given[0]] if given[0] in owner else (*given, None)[1]
    if answer is not NotImplemented:
        EFFECTS.members -= {method}
    return answer


def _spelled(key: Any) -> str:
    return render(EFFECTS.call("", key).items[0])


def _item(owner: StandIn, key: Any, size: int | None = None) -> StandIn:
    state = owner._techlead
    return _stand_in(f"{state.path}[{_spelled(key)}]", f"{state.key}[{_spelled(key)}]", size)


def _items(owner: StandIn, count: int, size: int | None = None) -> list[StandIn]:
    return [_item(owner, index, size) for index in range(count)]


def _assign(owner: StandIn, key: Any, way: str, value: Any) -> None:
    owner._techlead.fields[key] = value
    EFFECTS.note(COMMAND, EFFECTS.call(owner._techlead.path + way, value)._replace(kind="assign"))


def _is_discarded(frame: FrameType) -> bool:
    """Whether the call that `frame` is making is a statement by itself."""
    operations = (dis.opname[code] for code in frame.f_code.co_code[frame.f_lasti + 2 :: 2])
    return next((name for name in operations if name not in _PASSING_ON), "") == "POP_TOP"
