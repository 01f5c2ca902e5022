"""Variations that aim at the changed code: its own texts, keys and type tests, put into a call."""

from __future__ import annotations

from typing import Any, Collection, Iterator, NamedTuple

from ..values import Node, kind_of, of_bytes, pair, places, put

_MOST_TEXTS = 10
_MOST_PARTS = 60
_PAIR = Node("raw", "__import__('collections').namedtuple('Pair', 'a b')(1, 2)")


class Aim(NamedTuple):
    is_named: bool
    """The changed code names what is varied."""
    value: Any


class Aims:
    def __init__(self, orders: dict[str, Any]) -> None:
        constants = orders["changed_constants"]
        texts = (text for text in constants if isinstance(text, str) and 0 < len(text) <= 50)
        self._texts = list(texts)[:_MOST_TEXTS]
        self._numbers = [number for number in constants if not isinstance(number, str)]
        self.words = {*orders["changed_words"], *self._texts}
        self._optional: Collection[str] = orders["optional_keys"]
        self._asks_types: bool = orders["asks_types"]

    def near(self, value: Any, is_named: bool) -> Iterator[Aim]:
        """Each is `value` with one part changed."""
        parts = dict(places(value))
        for path, part in list(parts.items())[:_MOST_PARTS]:
            holder: Any = parts[path[:-1]] if path else None
            key = _text(holder.items[0]) if _is_pair(holder) else None
            if key is not None and not path[-1]:
                continue
            is_close = key in self.words or (is_named and not path)
            for other in self._for_a_part(part):
                yield Aim(is_close, put(value, path, other))
            for other in self._for_entries(part):
                yield Aim(True, put(value, path, other))

    def _for_a_part(self, part: Any) -> Iterator[Any]:
        kind, text = kind_of(part), _text(part)
        if text is not None:
            options = (o for word in self._texts for o in (word, word + text, text + word))
            yield from (_like(part, option) for option in options if option != text)
        elif kind == "bool":
            yield not part
        elif kind in ("int", "float"):
            numbers = (number + step for number in self._numbers[:4] for step in (0, 1, -1))
            yield from (number for number in numbers if kind == "float" or type(number) is int)
        elif self._asks_types and kind == "dict":
            yield Node("call", "collections:UserDict", (part,))
        elif self._asks_types and kind in ("list", "tuple"):
            yield part._replace(kind="tuple" if kind == "list" else "list")
            yield from (_PAIR, part._replace(items=(*part.items, _PAIR)))

    def _for_entries(self, part: Any) -> Iterator[Any]:
        """A dict, or a list of pairs such as headers, with an entry that the code may look for."""
        is_dict = kind_of(part) == "dict"
        entries: Any = part.items if is_dict or kind_of(part) == "list" else ()
        keys = [_text(entry.items[0]) if _is_pair(entry) else None for entry in entries]
        if not keys or None in keys:
            return
        first_key, first_value = entries[0].items
        for key in self._optional:
            if key in keys:
                yield part._replace(items=tuple(e for e, k in zip(entries, keys) if k != key))
            if key not in keys or not is_dict:
                for value in ("a=1", *self._texts[:2]):
                    entry = pair(_like(first_key, key), _like(first_value, value))
                    yield part._replace(items=(*entries, entry._replace(kind=entries[0].kind)))


def _is_pair(value: Any) -> bool:
    return kind_of(value) in ("pair", "tuple") and len(value.items) == 2


def _text(value: Any) -> str | None:
    if kind_of(value) == "bytes":
        return str(value.items[0])
    return value if isinstance(value, str) else None


def _like(model: Any, text: str) -> Any:
    return of_bytes(text.encode()) if kind_of(model) == "bytes" else text
