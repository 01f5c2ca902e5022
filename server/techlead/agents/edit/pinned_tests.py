"""Updating the tests that pin a value which the request itself changes."""

import difflib
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from techlead.agents.attempt import Attempt
from techlead.agents.edit.job import Job
from techlead.agents.inputs import refuse_withheld
from techlead.agents.proposal import examine_changes
from techlead.core.changes import FileChange
from techlead.core.document import Document, Span
from techlead.core.errors import InputError
from techlead.llm.messages import Message
from techlead.prompts import render
from techlead.syntax.fences import fence
from techlead.syntax.indentation import dedent
from techlead.syntax.merge import whole_file_change
from techlead.syntax.outline import outline
from techlead.syntax.splice.blocks import python_blocks

_LITERAL = r"""(?<![\w.])\d[\d_]*(?:\.\d+)?(?![\w.])|"[^"\n]*"|'[^'\n]*'"""
_TOKEN = re.compile(rf"{_LITERAL}|\w+|\S")
_MOST_TESTS = 12
_Test = tuple[Document, str, Span]
_Rewrite = Callable[[str, str], str]
"""From a test's name and its code, to its new code."""


async def with_pinned_tests(job: Job, attempt: Attempt) -> Attempt:
    """`attempt` with the tests that it broke brought up to date, if the request explains that."""
    failure, change = attempt.evidence.failure, attempt.change
    if not (failure and change and 0 < len(failure.tally.broken) <= _MOST_TESTS):
        return attempt
    swaps, is_all = _asked_swaps(change, " ".join(job.intent.instructions))
    if not swaps or job.intent.behavior != "free":
        return attempt
    try:
        tests = list(_broken_tests(job, attempt))
    except InputError:
        return attempt
    updated = await _examined(job, attempt, tests, partial(_swapped, swaps))
    # A value that follows from the new one takes a model. It cannot hide another fault that way,
    # since the change has nothing else in it.
    if updated is None and is_all and tests:
        reply = await _ask(job, attempt, tests)
        updated = await _examined(job, attempt, tests, partial(_with_values_from, reply))
    return updated or attempt


def _asked_swaps(change: FileChange, request: str) -> tuple[dict[str, str], bool]:
    """The literals that gave way to ones that `request` names, and whether that is all."""
    old, new = (_TOKEN.findall(code) for code in (change.old_code, change.new_code))
    swaps, is_all = {}, True
    for tag, i, j, k, m in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        is_a_swap = j - i == m - k == 1 and all(re.fullmatch(_LITERAL, t) for t in (old[i], new[k]))
        value = re.escape(_bare(new[k])) if is_a_swap and tag == "replace" else ""
        if value and re.search(rf"(?<![\w.]){value}(?!\w|\.\d)", request):
            swaps[_bare(old[i])] = new[k]
        elif tag != "equal":
            is_all = False
    # The request explains one value's giving way to a new one, and not several values' doing so.
    is_clear = len(set(map(_bare, swaps.values()))) == len(swaps)
    return (swaps, is_all) if is_clear else ({}, False)


def _bare(literal: str) -> str:
    return literal.strip("'\"")


def _broken_tests(job: Job, attempt: Attempt) -> Iterator[_Test]:
    for path, function in attempt.evidence.failure.tally.broken if attempt.evidence.failure else ():
        document = job.context.snapshot.read(path)
        refuse_withheld(document, job.project)
        for name, found in outline(document.text).definitions():
            if name.rpartition(".")[2] == function and path != job.destination.path:
                yield document, function, found.span


def _swapped(swaps: dict[str, str], _name: str, code: str) -> str:
    def swap(found: re.Match[str]) -> str:
        new = swaps.get(_bare(found[0]), found[0])
        return new if new[0].isdigit() == found[0][0].isdigit() else found[0]

    return re.sub(_LITERAL, swap, code)


def _with_values_from(reply: str, name: str, code: str) -> str:
    """`code` with the literals of its namesake in `reply`, if nothing else differs there."""
    for block in (dedent(block.code) for block in python_blocks(reply)):
        for _, found in outline(block).definitions():
            theirs = found.span.cut(block)
            ours, other = (_TOKEN.findall(re.sub(_LITERAL, "0", text)) for text in (code, theirs))
            if found.name == name and ours == other:
                values = re.findall(_LITERAL, theirs)
                return re.sub(_LITERAL, partial(_next_of, iter(values)), code)
    return code


def _next_of(values: Iterator[str], found: re.Match[str]) -> str:
    value = next(values)
    return found[0] if _bare(value) == _bare(found[0]) else value


async def _ask(job: Job, attempt: Attempt, tests: list[_Test]) -> str:
    gateway, change = job.context.gateway, attempt.changes[0]
    for document, _, _ in tests:
        gateway.learn_secrets(document.text)
    text = render(
        "pinned_tests",
        request=job.intent.request,
        diff=fence(change.diff(change.before.path.name), "diff"),
        tests=fence("\n\n".join(dedent(span.cut(document.text)) for document, _, span in tests)),
        failures=attempt.problems,
    )
    sources = (change.before.path, *{document.path for document, _, _ in tests})
    messages = [Message("system", render("writer")), Message("user", text, sources)]
    limit = (await gateway.profile("writer")).reply_tokens
    return (await gateway.chat("writer", messages, max_tokens=limit)).text


async def _examined(
    job: Job, attempt: Attempt, tests: list[_Test], rewrite: _Rewrite
) -> Attempt | None:
    """The attempt with `tests` rewritten, unless that changes nothing or fails."""
    lines = {document: list(document.lines) for document, _, _ in tests}
    for document, name, span in sorted(tests, key=lambda test: -test[2].start):
        own = slice(span.start, span.stop)
        lines[document][own] = [rewrite(name, "".join(document.lines[own]))]
    changes = [whole_file_change(document, "".join(new)) for document, new in lines.items()]
    if not (changes := [change for change in changes if change.hunks]):
        return None
    whole = await examine_changes([*attempt.changes, *changes], job.intent, job.context)
    return None if whole.evidence.objection else replace(whole, reply=attempt.reply)
