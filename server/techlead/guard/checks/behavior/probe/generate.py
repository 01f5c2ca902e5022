"""Making values of a shape, from a seeded source of chance and the code's own constants."""

from __future__ import annotations

import random
import string
from typing import Any, Iterable

from .samples import is_format, sample
from .shapes import CALLS, POSITIONAL
from .values import Node, keyword, of_bytes, pair, render, walk

_WORDS = ("a", "b", "ab", "The", "cat", "I", "Hello", "WORLD", "x1", "42", "-7", "3.5", "a_b", "é")
_ALPHABETS = (
    "ab",
    "abcdeABE",
    string.ascii_lowercase,
    string.ascii_letters,
    string.digits,
    "aB1 ",
    "ab \t\n",
    string.ascii_letters + string.digits + string.punctuation + " " * 9,
    "aAéÉß²٣ ",
)
_AWKWARD = (
    " ",
    "\n",
    "\r\n",
    "\t",
    "\n\n",
    "日本",
    "ß",
    "%",
    "\\",
    "<",
    "&",
    '"',
    "'",
    "/",
    ".",
    "-",
    "0",
)
_RANGES = ((0, 3), (1, 6), (0, 10), (-3, 3), (-10, 10), (1, 30), (0, 130), (-200, 200), (0, 3000))
_ROUND = (0, 1, -1, 2, 10, 16, 100, 255, 256, 1000, 1024, 65536, 10**6)
_LENGTHS = (0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 7, 9, 12)
_LONGEST = 300


class Generator:
    def __init__(self, constants: Iterable[Any]) -> None:
        self.random = random.Random(0)
        self.largest = float("inf")
        """Numbers stay below this. It is lowered when large ones make the code slow."""
        self.borrowed: list[str] = []
        """Texts that other tests use, of which pieces are put into this one's."""
        self._numbers: list[Any] = []
        self._texts: list[str] = []
        self._alphabets: list[str] = []
        self._formats: list[tuple[str, int]] = []
        self._favorites: list[Any] = []
        self.learn(constants)
        self.begin()

    def learn(self, values: Iterable[Any]) -> None:
        """Draw on the numbers and texts in `values` too."""
        parts = [part for value in values for part in walk(value)]
        numbers = [part for part in parts if type(part) in (int, float)]
        texts = [part for part in parts if isinstance(part, str) and len(part) < _LONGEST]
        self._numbers = list(dict.fromkeys(self._numbers + numbers))
        self._texts = list(dict.fromkeys(self._texts + texts))
        self.learn_formats((text, 0) for text in texts if is_format(text))
        if any(texts):
            self._alphabets.append("".join(sorted(set("".join(texts)))))

    def learn_formats(self, formats: Iterable[Any]) -> None:
        """Draw on these regular expressions and date formats, each given with its flags."""
        self._formats = list(dict.fromkeys([*self._formats, *map(tuple, formats)]))

    def favor(self, constants: Iterable[Any]) -> None:
        """Draw more often on these, which are in the changed lines."""
        self._favorites = list(constants)
        self.learn(self._favorites)

    def word(self) -> str:
        """A short piece to put into a text."""
        if self._formats and self.odds(4):
            return sample(*self.random.choice(self._formats), self.random)
        if self._texts and self.odds(2):
            return str(self._constant(self._texts))
        if self.borrowed and self.odds(2):
            pieces = self.random.choice(self.borrowed).split(self.random.choice(("\n", " ", "\0")))
            return self.random.choice(pieces)
        return self.random.choice(_AWKWARD if self.odds(2) else _WORDS)

    def begin(self) -> None:
        """Start an input. Its parts share a range and an alphabet, so that they often coincide."""
        choose = self.random.choice
        self._range = choose(_RANGES)
        self._alphabet = choose(self._alphabets if self._alphabets and self.odds(2) else _ALPHABETS)
        self._used: list[Any] = []
        self._room = 60

    def odds(self, one_in: float) -> bool:
        return self.random.random() * one_in < 1

    def value(self, shape: Node) -> Any:
        kind, parts, choose = shape.kind, shape.items, self.random.choice
        self._room -= 1
        if kind in ("int", "float", "str"):
            again = [used for used in self._used[-12:] if type(used).__name__ == kind]
            make = {"int": self.integer, "float": self.real, "str": self.text}[kind]
            self._used.append(choose(again) if again and self.odds(7) else make())
            return self._used[-1]
        if kind == "bool":
            return self.odds(2)
        if kind == "bytes":
            return of_bytes(self.text().encode("utf-8", "replace"))
        if kind == "choice":
            return choose(parts)
        if kind == "union":
            shape = choose([part for part in parts if part.kind != "endless"] or parts)
            return self.value(choose(parts) if shape.kind == "NoneType" else shape)
        if kind == "table":
            return Node(
                "list", "", tuple(self.value(parts[0]) for _ in range(choose((1, 2, 3, 4, 6))))
            )
        if kind in ("list", "set", "row"):
            return self._sequence(shape)
        if kind in ("tuple", "chain"):
            return Node(kind, "", tuple(map(self.value, parts)))
        if kind == "dict":
            pairs = [pair(*map(self.value, parts)) for _ in range(self._length(parts[1]))]
            return Node(
                "dict", "", tuple({render(entry.items[0]): entry for entry in pairs}.values())
            )
        if kind == "record":
            kept = (part for part in parts if not (part.items[1] and self.odds(4)))
            return Node(
                "dict", "", tuple(pair(entry.name, self.value(entry.items[0])) for entry in kept)
            )
        if kind in (*CALLS, "assign", "name"):
            return Node(kind, shape.name, self._arguments(parts))
        return None

    def integer(self) -> int:
        if self._numbers and self.odds(4):
            number = self._constant(self._numbers)
            number = int(number) if abs(number) < 1e30 else 0
            if self.odds(5):
                number *= self.random.choice((-1, 2, 3, 10))
            number += self.random.choice((0, 0, 1, -1))
        else:
            number = (
                self.random.choice(_ROUND) if self.odds(25) else self.random.randint(*self._range)
            )
        return number if abs(number) < self.largest else number % int(self.largest)

    def real(self) -> float:
        if self._numbers and self.odds(4):
            number = float(self._constant(self._numbers))
            return round(number + self.random.choice((0, 0, 0, 0.01, -0.01, 0.5, -0.5)), 12)
        if self.odds(8):
            return self.random.randint(-3, 12) / 10
        if self.odds(30):
            return self.random.choice((1e-7, 0.1 + 0.2, 0.9999999, 2.675, 1e15, -0.0))
        fraction = self.random.choice((0, 0, 0.5, 0.25, 0.1, round(self.random.random(), 3)))
        return round(float(self.integer() + fraction), 3)

    def text(self) -> str:
        choose, style = self.random.choice, self.random.randrange(10)
        if self._formats and self.odds(3):
            text = sample(*choose(self._formats), self.random)
            return choose((text, text, text, text + self.word(), self.word() + text))
        if self._texts and style < 2:
            return str(self._constant(self._texts))
        marks = [text for text in self._texts if len(text) < 3]
        if style == 2 and marks:
            # Dates, versions, fractions and the like: numbers between the code's own marks.
            numbers = (str(self.integer()) for _ in range(self.random.randint(2, 4)))
            return choose(marks).join(numbers)
        if style < 6:
            words = self._texts if self._texts and not self.odds(3) else _WORDS
            pieces = (
                choose(words) if self.odds(2) else choose((choose(_WORDS), self._letters(4)))
                for _ in range(self.random.randint(1, 5))
            )
            return choose((" ", " ", "", choose(marks or [","]))).join(pieces)
        return self._letters(self._length())

    def letter(self) -> str:
        return self.random.choice(self._alphabet)

    def _constant(self, constants: list[Any]) -> Any:
        is_text = isinstance(constants[0], str)
        favorites = [found for found in self._favorites if isinstance(found, str) == is_text]
        return self.random.choice(favorites if favorites and self.odds(2) else constants)

    def _letters(self, count: int) -> str:
        return "".join(self.random.choices(self._alphabet, k=count))

    def _length(self, element: Node | None = None) -> int:
        if element is not None and (element.kind == "endless" or self._room < 0):
            return 0 if element.kind == "endless" else self.random.randrange(3)
        flat = element is None or not element.items
        limits = [
            int(number) for number in self._numbers if 4 < number < (_LONGEST if flat else 12)
        ]
        if limits and self.odds(12):
            return self.random.choice(limits) + self.random.choice((0, 1, -1))
        return self.random.choice(_LENGTHS if flat else _LENGTHS[:-4])

    def _sequence(self, shape: Node) -> Node:
        element = shape.items[0]
        if element.kind == "union" and self.odds(2):
            element = self.random.choice(element.items)
        length = self._length(element)
        if element.kind == "list" and self.odds(2):
            # Code that takes a grid is seldom meant for ragged rows.
            row = Node("tuple", "", element.items * self.random.choice((length, 1, 2, 3)))
            items = [self.value(row)._replace(kind="list") for _ in range(length)]
        else:
            items = [self.value(element) for _ in range(length)]
        if shape.kind == "set":
            items = list({render(item): item for item in items}.values())
        elif element.kind in ("int", "float", "str") and self.odds(6):
            items.sort(reverse=self.odds(4))
        elif self.odds(20):
            items += items[-1 - self.odds(2) :: -1]
        return Node("tuple" if shape.kind == "row" else shape.kind, "", tuple(items))

    def _arguments(self, slots: tuple[Node, ...]) -> tuple[Any, ...]:
        arguments, in_order = [], True
        for parameter in slots:
            shape, optional = parameter.items
            if parameter.kind == "star":
                count = self.random.randrange(4) if in_order else 0
                arguments += [self.value(shape) for _ in range(count)]
            elif parameter.kind == "stars":
                # Only a positional-only parameter leaves its name free for a keyword.
                free = [other.name for other in slots if other.kind == "positional"]
                if free and self.odds(4):
                    arguments.append(keyword(self.random.choice(free), self.value(shape)))
            elif optional and (self.odds(2) or shape.kind == "endless"):
                in_order = in_order and parameter.kind not in POSITIONAL
            elif parameter.kind in POSITIONAL and in_order:
                arguments.append(self.value(shape))
            elif parameter.kind != "positional":
                arguments.append(keyword(parameter.name, self.value(shape)))
        return tuple(arguments)
