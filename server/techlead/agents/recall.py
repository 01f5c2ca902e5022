"""Fitting a conversation to a window: the recent turns, and the old ones that matter now."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from techlead.core.answer import Answer
from techlead.llm.tokens import clipped, count_tokens

_RECALLED = 3
_WORD = re.compile(r"[^\W_]{3,}")
_STOP_WORDS = frozenset(
    "and are but can code did does for from has have how not should that the this use was what "  # noqa: SIM905
    "when where which why with you".split()
)


def fit_turns(turns: Sequence[Answer], question: str, tokens: int) -> list[Answer]:
    """The turns that fit in `tokens`, in their order.

    Recent turns get two thirds of the room first, and then whatever the relevant ones leave.
    """
    chosen: dict[int, Answer] = {}

    def take(index: int, room: int) -> bool:
        turn = _shortened(turns[index], tokens // 3)
        if index not in chosen and sum(map(_cost, (*chosen.values(), turn))) <= room:
            chosen[index] = turn
        return index in chosen

    def take_recent(room: int) -> None:
        all(take(index, room) for index in reversed(range(len(turns))))

    take_recent(tokens * 2 // 3)
    for index in [index for index in by_relevance(turns, question) if index not in chosen][
        :_RECALLED
    ]:
        take(index, tokens)
    take_recent(tokens)
    return [chosen[index] for index in sorted(chosen)]


def by_relevance(turns: Sequence[Answer], text: str) -> list[int]:
    """The indexes of the turns that share a keyword with `text`. Rare words count most."""
    wanted = _words(text)
    shared = [wanted & _words(f"{turn.question} {turn.text}") for turn in turns]
    spread = Counter(word for words in shared for word in words)
    scores = [sum(math.log(1 + len(turns) / spread[word]) for word in words) for words in shared]
    return sorted((n for n, score in enumerate(scores) if score), key=lambda n: (-scores[n], -n))


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in set(_WORD.findall(text.lower())) - _STOP_WORDS}


def _cost(turn: Answer) -> int:
    return count_tokens(turn.question) + count_tokens(turn.text) + 16


def _shortened(turn: Answer, tokens: int) -> Answer:
    if _cost(turn) <= tokens:
        return turn
    question = clipped(turn.question, tokens // 3)
    return replace(
        turn, question=question, text=clipped(turn.text, tokens - count_tokens(question) - 16)
    )
