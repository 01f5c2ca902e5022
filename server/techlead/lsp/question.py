"""Telling a plain client how a run ended, and asking what to do with its change."""

import enum
import textwrap
from dataclasses import dataclass

from lsprotocol import types

from techlead.core.refinement import Refinement, title_of
from techlead.core.results import ChangeResult
from techlead.core.wording import quoted_explanation
from techlead.lsp.runs import Run
from techlead.lsp.session import Session

_LONGEST_EXPLANATION = 300
_MOST_ROWS = 2
_HOW_TO_REVISE = "To revise it, write `# techlead revise: ...` in the file, and pick that action."
_KINDS = {"refused": types.MessageType.Warning, "error": types.MessageType.Error}


class Choice(enum.StrEnum):
    APPLY = "Apply"
    TRY_AGAIN = "Try again"
    APPLY_ANYWAY = "Apply anyway"
    SHOW_DIFF = "Show diff"
    SHOW_REPLY = "Show reply"
    KEEP_TEST = "Keep as a test"
    DISCARD = "Discard"


@dataclass(frozen=True)
class OtherIdea:
    label: str


async def ask(session: Session, run: Run, result: ChangeResult) -> Choice | OtherIdea | None:
    """The user's decision, once they have read all they want to; None if they make none."""
    message = _message(run, result)
    kind = _KINDS.get(result.status, types.MessageType.Info)
    labels = result.refinement.alternatives if result.refinement else []
    ideas = {
        f"Pick: {side.in_short} ({title_of(side.best)})": OtherIdea(side.best)
        for side in (result.refinement.other_sides if result.refinement else ())
    }
    ideas |= {f"See {title_of(label)}": OtherIdea(label) for label in labels}
    if not (choices := [*(choice.value for choice in _choices(run, result)), *ideas]):
        session.editor.show(message, kind)
        return None
    otherwise = f"See the code actions. {message}" if run.offer else message
    while True:
        answer = await session.editor.ask(message, kind, choices, otherwise)
        if answer == Choice.SHOW_DIFF:
            await show_change(session, run, result)
        elif answer == Choice.SHOW_REPLY:
            await session.previews.show(run.id, ".txt", result.reply)
        else:
            return (ideas.get(answer) or Choice(answer)) if answer else None


async def show_change(session: Session, run: Run, result: ChangeResult) -> None:
    await session.previews.show(run.id, ".diff", _diff(session, run, result))


def _choices(run: Run, result: ChangeResult) -> list[Choice]:
    keep = [Choice.KEEP_TEST] if run.has_test else []
    if run.offer:
        if run.offer.status == "refused":
            # Last, since some editors make the first choice the default.
            return [Choice.SHOW_DIFF, *keep, Choice.DISCARD, Choice.APPLY_ANYWAY]
        first = Choice.APPLY if result.status == "ok" else Choice.TRY_AGAIN
        return [first, Choice.SHOW_DIFF, Choice.DISCARD]
    if result.changes:
        return [Choice.SHOW_DIFF, *keep, Choice.DISCARD]
    if result.status == "refused" and result.reply:
        return [Choice.SHOW_REPLY, Choice.DISCARD]
    return []


def _message(run: Run, result: ChangeResult) -> str:
    verdict = " was refused" if result.status == "refused" else ""
    summary = result.proposal.evidence.summary if result.proposal else ""
    message = f"{run.title}{verdict}. {result.reason.removesuffix(summary).rstrip()}"
    dissent = result.refinement.dissent if result.refinement else ""
    message = " ".join(filter(None, (result.caveat, dissent, message)))
    if (refinement := result.refinement) and refinement.chosen and result.status == "ok":
        is_the_winner = refinement.chosen == refinement.winner
        message += (
            f" {refinement.why}" if is_the_winner else f" This is {title_of(refinement.chosen)}."
        )
    if refinement and refinement.sides:
        message += f" {_split(refinement)}"
    if result.status == "ok" and result.diff.rows and not result.counterexample:
        rows = result.diff.lines[: min(len(result.diff.rows), _MOST_ROWS)]
        more = len(result.diff.rows) - len(rows)
        message += f" Behavior: {'; '.join(rows)}{f'; and {more} more' if more else ''}."
    if result.checks and result.status in ("ok", "refused"):
        message += f" ({', '.join(f'{check.name} {check.status}' for check in result.checks)})"
    if said := textwrap.shorten(result.explanation, _LONGEST_EXPLANATION, placeholder=" ..."):
        # Some editors turn `[a](command:b)` in a message into a link.
        message += f" The model says (not checked): “{said.replace('](', '] (')}”"
    return message


def _diff(session: Session, run: Run, result: ChangeResult) -> str:
    """The evidence, and then the change. Tools that read a patch skip what comes before it."""
    evidence = [f"{check.name} {check.status}: {check.detail}" for check in result.checks]
    evidence += [] if result.counterexample else result.diff.lines
    evidence += [f"line {found.line}, {found.rule}: {found.message}" for found in result.findings]
    evidence += quoted_explanation(result.explanation)
    evidence += _ideas(result.refinement) if result.refinement else []
    evidence += [_HOW_TO_REVISE] if run.is_revisable else []
    heading = "".join(f"# {line}\n" for entry in evidence for line in entry.splitlines())
    diffs = (change.diff(session.editor.name_of(change.before.path)) for change in result.changes)
    return heading + "".join(diffs)


def _split(refinement: Refinement) -> str:
    results = (
        f"{'this change' if refinement.chosen in side.ideas else title_of(side.best)} "
        f"{side.result} ({side.support})"
        for side in refinement.sides
    )
    return f"The ideas disagree on {refinement.split}: {'; '.join(results)}."


def _ideas(refinement: Refinement) -> list[str]:
    rows = [refinement.why, *refinement.notes]
    rows += [_split(refinement), refinement.dissent] if refinement.sides else []
    for idea in refinement.ideas:
        split = f" {refinement.split} {idea.on_split}." if idea.on_split else ""
        rows.append(f"{idea.title}, votes {idea.votes}: {idea.reason}{split}")
        rows += [f"  critique: {flaw}" for flaw in idea.flaws]
    return rows
