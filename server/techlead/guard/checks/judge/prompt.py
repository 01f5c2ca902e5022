"""What the judge is told. All but the last message stay the same, so a server can cache them."""

import json
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from techlead.core.rules import Rule
from techlead.guard.checks.judge.excerpt import defused
from techlead.guard.checks.judge.verdicts import Objection
from techlead.llm.messages import Message
from techlead.prompts import parts, render
from techlead.syntax.fences import fence


def opening(rules: Sequence[Rule], request: str, diff: str, path: Path) -> list[Message]:
    question = render("judge_change", request=request, diff=diff, rules=_ids(rules))
    return [
        Message("system", render("judge", rules=_listed(rules))),
        *turns("judge_examples"),
        Message("user", question, (path,)),
    ]


def review_opening(rules: Sequence[Rule], lines: Mapping[int, str], path: Path) -> list[Message]:
    return [
        Message("system", render("review", rules=_listed(rules))),
        *turns("review_code", (path,), code=as_block(lines.values()), rules=_ids(rules)),
    ]


def as_block(lines: Iterable[str]) -> str:
    return fence(defused(textwrap.dedent("\n".join(line.rstrip() for line in lines))))


def follow_up(claims: Mapping[Rule, Objection], sources: tuple[Path, ...]) -> list[Message]:
    """Ask again about violations whose quotes are not lines that the change wrote."""
    said = json.dumps({rule.id: violation.model_dump() for rule, violation in claims.items()})
    return [
        Message("assistant", said, sources),
        Message("user", render("judge_requote", rules=_ids(list(claims)))),
    ]


def turns(prompt: str, sources: tuple[Path, ...] = (), **values: str) -> list[Message]:
    """Examples as a conversation, which small models follow better than a description.

    Each part of the prompt is a question and, after its last blank line, the answer. A part with
    placeholders is the open question.
    """
    messages = []
    for part in parts(prompt):
        if part.get_identifiers():
            messages.append(Message("user", part.substitute(values), sources))
        else:
            question, _, answer = part.template.rpartition("\n\n")
            messages += [Message("user", question), Message("assistant", answer)]
    return messages


def _listed(rules: Sequence[Rule]) -> str:
    return defused("\n".join(f"- {rule.id}: {rule.wording}" for rule in rules))


def _ids(rules: Sequence[Rule]) -> str:
    return ", ".join(rule.id for rule in rules)
