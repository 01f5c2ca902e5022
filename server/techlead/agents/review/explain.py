"""Saying why a line breaks a rule, and how to fix it."""

import asyncio

from techlead.agents.review.plan import refuse_withheld
from techlead.core.document import Document, Span
from techlead.core.errors import ConflictError, InputError, ModelError
from techlead.core.project import Project, load_project
from techlead.core.results import ExplanationResult
from techlead.core.review import ReviewFinding
from techlead.guard.checks.judge.excerpt import defused
from techlead.llm.gateway import Gateway
from techlead.llm.messages import Message
from techlead.prompts import render
from techlead.syntax.fences import fence, without_reasoning
from techlead.workspace.snapshot import Snapshot

_LINES_AROUND = 15
_REPLY_TOKENS = 400


async def explain_finding(
    finding: ReviewFinding, snapshot: Snapshot, gateway: Gateway
) -> ExplanationResult:
    if proof := finding.proof:
        told = f"{finding.message}\n"
        markdown = f"# A proven bug\n\n{fence(told, 'text')}\n\nThe test:\n\n{fence(proof.test)}\n"
        return ExplanationResult("ok", "Showed the reproduction.", markdown=markdown)
    document, project = await asyncio.to_thread(_read, finding, snapshot)
    rule = project.settings.all_rules.get(finding.rule)
    if rule is None:
        raise InputError(f"The project has no rule `{finding.rule}` any more: review it again.")
    line = _line_now(finding, document)
    code = Span(max(0, line - _LINES_AROUND), line + _LINES_AROUND).cut(document.text)
    gateway.learn_secrets(document.text)
    question = render(
        "review_finding",
        rule=rule.wording,
        code=fence(code),
        quote="".join(document.lines[line : line + 1]).strip(),
        reason=finding.message,
    )
    messages = [
        Message("system", render("review_explain")),
        Message("user", defused(question), (document.path,)),
    ]
    reply = await gateway.chat("writer", messages, max_tokens=_REPLY_TOKENS)
    text = without_reasoning(reply.text).strip()
    if not text:
        raise ModelError("The model gave an empty answer: try again, or use another model.")
    ending = "\n\n(The answer was cut off at its length limit.)" if reply.cut_off else ""
    markdown = f"**`{rule.id}`**: {rule.text}\n\n{text}{ending}"
    return ExplanationResult("ok", f"Explained `{rule.id}`.", markdown=markdown, root=project.root)


def _read(finding: ReviewFinding, snapshot: Snapshot) -> tuple[Document, Project]:
    document = snapshot.read(finding.path)
    project = load_project(document.path.parent)
    refuse_withheld(document.path, project)
    return document, project


def _line_now(finding: ReviewFinding, document: Document) -> int:
    """The finding's line in `document`, which may have been edited since the review."""
    opening = "".join(finding.quote.splitlines()[:1])
    lines = [number for number, line in enumerate(document.lines or [""]) if opening in line]
    if not lines:
        raise ConflictError(f"That code is no longer in {document.path.name}: review it again.")
    return min(lines, key=lambda number: abs(number - finding.start[0]))
