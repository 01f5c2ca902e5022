"""Texts as vectors: by the embedding model, or by their words when there is none."""

import asyncio
import hashlib
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from techlead.agents.tasks.context import TaskContext
from techlead.core.tasks import Task

Matrix = NDArray[np.float32]
_DIMENSIONS = 1024
_LONGEST_TEXT = 600
_SAME_MEANING = 0.78
_SAME_WORDS = 0.8
_FILLERS = re.compile(
    r"an?|the|to|for|of|in|into|on|with|that|and|new|some|it|its|unit|function|method|feature|"
    r"functionality|support|add|create|write|implement|make|build|develop|define|provide"
)
_DISTINGUISHING = re.compile(r"\b\d+\b|\w+_\w+|\w+\.py\b|\btest|\bdocument|\bnot\b|\bremov")
_FROM_TO = re.compile(r"(\w+) (?:to|into|from|with|before|after) (?:the |an? )?(\w+)")
_DIRECTIONS = re.compile(r"\b(import|export|load|sav|read|encod|decod|install|uninstall)")


@dataclass(frozen=True)
class Vectors:
    rows: Matrix
    is_by_words: bool


async def vectors_of(context: TaskContext, texts: Sequence[str]) -> Vectors:
    """A vector for each text. Each is embedded once, and stored with the objective."""
    texts, embed = [text[:_LONGEST_TEXT] for text in texts], context.services.retriever.embed
    first = await embed(texts[:1], context.gateway, context.host) if texts else None
    if first is None:
        return _by_words(texts)
    stored = await asyncio.to_thread(context.store.vectors, context.objective, first.model)
    digests = [hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32] for text in texts]
    size, new = first.rows[0].nbytes, {digests[0]: first.rows[0].tobytes()}
    known = {
        digest: vector
        for digest, vector in stored.items()
        if isinstance(vector, bytes) and len(vector) == size
    }
    missing = {
        digest: text
        for digest, text in zip(digests, texts, strict=True)
        if digest not in known and digest not in new
    }
    if missing:
        more = await embed(list(missing.values()), context.gateway, context.host)
        if more is None or more.model != first.model:
            return _by_words(texts)
        new |= {digest: row.tobytes() for digest, row in zip(missing, more.rows, strict=True)}
    if new.keys() - known.keys():
        await asyncio.to_thread(context.store.keep_vectors, context.objective, first.model, new)
    known |= new
    return Vectors(
        np.stack([np.frombuffer(known[digest], np.float32) for digest in digests]), False
    )


def gist(task: Task) -> str:
    return f"{task.title}\n{task.result}".strip()


async def nearest(context: TaskContext, text: str, tasks: Sequence[Task], count: int) -> list[Task]:
    if not tasks:
        return []
    rows = (await vectors_of(context, [text, *map(gist, tasks)])).rows
    return [tasks[index] for index in np.argsort(-(rows[1:] @ rows[0]), kind="stable")[:count]]


async def repeats(
    context: TaskContext, new: Sequence[str], old: Sequence[str], *, by_words: bool = False
) -> list[int | None]:
    """For each new text, the earlier one that it repeats, as an index into `old + new`."""
    texts = [*old, *new]
    words = _by_words(texts).rows
    vectors = Vectors(words, True) if by_words or not new else await vectors_of(context, texts)
    found: list[int | None] = []
    for index in range(len(old), len(texts)):
        alike = words[:index] @ words[index] >= _SAME_WORDS
        if not vectors.is_by_words:
            alike |= vectors.rows[:index] @ vectors.rows[index] >= _SAME_MEANING
        # "Write chapter 2" is near "Write chapter 1" by any measure, and is another task.
        same = (int(n) for n in np.flatnonzero(alike) if not _are_distinct(texts[n], texts[index]))
        found.append(next(same, None))
    return found


def _are_distinct(one: str, other: str) -> bool:
    def found(pattern: re.Pattern[str]) -> list[set[str]]:
        return [set(pattern.findall(text.lower())) for text in (one, other)]

    marks, directions = found(_DISTINGUISHING), found(_DIRECTIONS)
    (ours, theirs) = (set(_FROM_TO.findall(text.lower())) for text in (one, other))
    is_reversed = any(pair[::-1] in theirs for pair in ours - theirs)
    return (
        is_reversed or marks[0] != marks[1] or (all(directions) and directions[0] != directions[1])
    )


def _by_words(texts: Sequence[str]) -> Vectors:
    rows = np.zeros((len(texts), _DIMENSIONS), np.float32)
    for row, text in zip(rows, texts, strict=True):
        words = re.findall(r"[^\W_]+", text.lower())
        for word in [word for word in words if not _FILLERS.fullmatch(word)] or [text]:
            stem = re.sub(r"(?<=...)(ing|ers?|ed|es|s|e)$", "", word)
            row[zlib.crc32(stem.encode(errors="replace")) % _DIMENSIONS] = 1
        row /= np.linalg.norm(row)
    return Vectors(rows, True)
