"""The agent's answers in the editor's terms: a notification, or a Markdown document."""

from collections.abc import Sequence
from dataclasses import asdict

from lsprotocol import types

from techlead.core.answer import Answer
from techlead.core.outcome import Outcome
from techlead.lsp.runs import Run
from techlead.lsp.session import Session


def turn_as_object(session: Session, advice: Answer, near: str) -> dict[str, object]:
    citations = [
        {"path": each.name, "line": each.line, "uri": session.buffers.uri_of(each.path, near)}
        for each in advice.citations
    ]
    return {**advice.as_object(), "citations": citations}


def tell_so_far(session: Session, run: Run, advice: Answer) -> None:
    run.advice = advice
    if session.editor.capabilities.proposals:
        _notify(session, run, advice, Outcome("ok", ""), "running")


def tell_answer(session: Session, run: Run, outcome: Outcome) -> None:
    """However the run ended, since a richer client is waiting to hear."""
    advice = outcome.advice or run.advice
    if advice is not None and session.editor.capabilities.proposals:
        _notify(session, run, advice, outcome, outcome.status)
    elif outcome.advice is not None and not outcome.changes:
        text = as_document([outcome.advice], outcome)
        session.spawn(session.previews.show(f"answer-{run.id}", ".md", text))
    elif outcome.status != "cancelled" and run.is_a_question and not outcome.changes:
        session.editor.show(outcome.reason, types.MessageType.Error)


def as_document(turns: Sequence[Answer], outcome: Outcome | None = None) -> str:
    parts = []
    for turn in turns:
        parts.append(f"# {' '.join(turn.question.split())}")
        if outcome is not None and outcome.status != "ok":
            parts.append(f"**Refused.** {outcome.reason} The last attempt follows.")
        parts.append(turn.text)
        rows = [f"- Source: {each.name}:{each.line}" for each in turn.citations]
        rows += [f"- Used {step.tool}({step.arguments})" for step in turn.steps if step.tool]
        rows += [f"- {note}" for note in turn.notes]
        if outcome is not None:
            rows += [f"- {c.name} {c.status}: {c.detail}" for c in outcome.checks]
        parts += ["---", "\n".join(rows)] if rows else []
    return "\n\n".join(parts) + "\n"


def _notify(session: Session, run: Run, advice: Answer, outcome: Outcome, status: str) -> None:
    answer = {
        **turn_as_object(session, advice, run.uri),
        "run": run.id,
        "status": status,
        "reason": outcome.reason,
        "checks": [check.as_object() for check in outcome.checks],
        "usage": asdict(outcome.usage),
        "refinement": outcome.refinement and outcome.refinement.as_object(),
    }
    session.editor.notify("techlead/answer", answer)
