"""Updating the tests that pin a value which the request itself changes."""

import difflib
import re
from collections.abc import Callable, Iterator, Sequence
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
_EXPECTS = re.compile(r"assert|expect|parametrize")
_HOLDS_A_RESULT = re.compile(r"|assert\w*|approx|Decimal|parametrize|param|in|and|or|not")
_MOST_TESTS = 12
_Test = tuple[Document, str, Span]
_Rewrite = Callable[[str, str], str]
"""From a test's name and its code, to its new code."""


async def with_pinned_tests(job: Job, attempt: Attempt) -> Attempt:
    """`attempt` with the tests that it broke brought up to date, if the request explains that."""
    failure, change = attempt.evidence.failure, attempt.change
    if not (failure and change and 0 < len(failure.tally.broken) <= _MOST_TESTS):
        return attempt
    swap, is_all = _asked_swap(change, " ".join(job.intent.instructions))
    if not swap or job.intent.behavior != "free" or job.intent.action.fixes_bugs:
        return attempt
    try:
        tests = list(_broken_tests(job, attempt))
    except InputError:
        return attempt
    rewrite = partial(_swapped, *swap)
    updated = await _examined(job, attempt, tests, rewrite)
    if updated or not (is_all and tests):
        return updated or attempt
    # A value that follows from the new one takes a model, which could also bend a test to a
    # value in the wrong place. So a test or the judge must vouch for the place.
    codes = (span.cut(document.text) for document, _, span in tests)
    is_pinned = any(rewrite("", code) != code for code in codes)
    if not is_pinned and job.project.mode_of("judge") == "off":
        return attempt
    reply = await _ask(job, attempt, tests)
    updated = await _examined(job, attempt, tests, partial(_with_values_from, reply))
    labels = {row.intended for row in updated.evidence.diff.rows} if updated else set()
    return updated if updated and (is_pinned or labels == {True}) else attempt


def _asked_swap(change: FileChange, request: str) -> tuple[tuple[str, str] | None, bool]:
    """The one literal that gave way to one that `request` names, and whether that is all."""
    old, new = (_TOKEN.findall(code) for code in (change.old_code, change.new_code))
    opcodes = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    edits = [(old[i:j], new[k:m]) for tag, i, j, k, m in opcodes if tag != "equal"]
    swaps = [
        (was[0], now[0])
        for was, now in edits
        if len(was) == len(now) == 1 and all(re.fullmatch(_LITERAL, text) for text in was + now)
        if re.search(rf"(?<![\w.]){re.escape(_bare(now[0]))}(?!\w|\.\d)", request)
    ]
    return (swaps[0], len(edits) == 1) if len(swaps) == 1 else (None, False)


def _bare(literal: str) -> str:
    return literal.strip("'\"")


def _broken_tests(job: Job, attempt: Attempt) -> Iterator[_Test]:
    for path, function in attempt.evidence.failure.tally.broken if attempt.evidence.failure else ():
        document = job.context.snapshot.read(path)
        refuse_withheld(document, job.project)
        for name, found in outline(document.text).definitions():
            if name.rpartition(".")[2] == function and path != job.destination.path:
                yield document, function, found.span


def _expected_values(code: str) -> Iterator[re.Match[str]]:
    """The literals that a test asserts on. Those inside another call are its inputs."""
    calls: list[str] = []
    statement, last = 0, ""
    for token in re.finditer(rf"{_LITERAL}|#.*|\w+|\n|\S", code):
        text = token[0]
        if text in "([{":
            calls.append(last if text == "(" and last.isidentifier() else "")
        elif text in ")]}":
            del calls[-1:]
        elif text == "\n" and not calls:
            statement = token.end()
        elif re.fullmatch(_LITERAL, text) and _EXPECTS.search(code[statement : token.start()]):
            yield from [token] * all(map(_HOLDS_A_RESULT.fullmatch, calls))
        last = text


def _with_values(code: str, values: Sequence[str]) -> str:
    for old, new in reversed(list(zip(_expected_values(code), values, strict=True))):
        if _bare(old[0]) != _bare(new):
            code = code[: old.start()] + new + code[old.end() :]
    return code


def _swapped(old: str, new: str, _name: str, code: str) -> str:
    values = (found[0] for found in _expected_values(code))
    return _with_values(
        code, [new if v.replace("'", '"') == old.replace("'", '"') else v for v in values]
    )


def _with_values_from(reply: str, name: str, code: str) -> str:
    """`code` with the expected values of its namesake in `reply`, if nothing else differs there."""

    def frame(text: str) -> list[str]:
        blank = _with_values(text, ["0" for _ in _expected_values(text)])
        return [_bare(token) for token in _TOKEN.findall(blank)]

    for block in (dedent(block.code) for block in python_blocks(reply)):
        for _, found in outline(block).definitions():
            theirs = found.span.cut(block)
            if found.name == name and frame(theirs) == frame(code):
                return _with_values(code, [value[0] for value in _expected_values(theirs)])
    return code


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
