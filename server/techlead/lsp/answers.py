"""The agent's answers in the editor's terms: a notification, or a Markdown document."""

from collections.abc import Sequence
from dataclasses import asdict

from techlead.core.answer import Answer
from techlead.core.results import AgentResult, AnswerResult, ChangeResult, Result
from techlead.lsp.coloring import colored
from techlead.lsp.editor import needs_key
from techlead.lsp.runs import Run
from techlead.lsp.session import Session


def turn_as_object(session: Session, answer: Answer, near: str) -> dict[str, object]:
    citations = [
        {
            "path": citation.name,
            "line": citation.line,
            "uri": session.buffers.uri_of(citation.path, near),
        }
        for citation in answer.citations
    ]
    return {
        **answer.as_object(),
        "citations": citations,
        "snippets": _snippets(session, answer, near),
        "undone": answer.is_undone,
    }


def _snippets(session: Session, answer: Answer, near: str) -> list[dict[str, object]]:
    if not answer.text:  # The engine may not have been loaded yet.
        return []
    from techlead.engine import finished_blocks

    targets = {
        target.code: {
            "uri": session.buffers.uri_of(target.place.path, near),
            "path": target.place.name,
            "line": target.place.line,
            "symbol": target.symbol,
            "whole": target.is_whole,
        }
        for target in answer.targets
    }
    return [
        {"pieces": colored(block.code, block.language), "target": targets.get(block.code)}
        for block in finished_blocks(answer.text)
    ]


def send_partial_answer(session: Session, run: Run, answer: Answer) -> None:
    run.answer = answer
    if session.editor.capabilities.proposals:
        _notify(session, run, answer, AnswerResult("ok", ""), "running")


def send_answer(session: Session, run: Run, ended: Result) -> None:
    """Send the agent's answer however the run ended, since a rich client is waiting for it."""
    result = ended if isinstance(ended, ChangeResult) else AnswerResult.ending_as(ended)
    answer, has_changes = result.answer or run.answer, bool(ChangeResult.ending_as(ended).changes)
    if answer is not None and session.editor.capabilities.proposals:
        _notify(session, run, answer, result, result.status)
    elif result.answer is not None and not has_changes:
        text = as_document([result.answer], result)
        session.spawn(session.previews.show(f"answer-{run.id}", ".md", text))
    elif result.status != "cancelled" and run.is_a_question and not has_changes:
        session.editor.show_failure(result)


def as_document(turns: Sequence[Answer], result: AgentResult | None = None) -> str:
    parts = []
    for turn in turns:
        parts.append(f"# {' '.join(turn.question.split())}")
        if result is not None and result.status != "ok":
            parts.append(f"**Refused.** {result.reason} The last attempt follows.")
        parts.append(turn.text)
        rows = [f"- Source: {citation.name}:{citation.line}" for citation in turn.citations]
        rows += [f"- Used {step.tool}({step.arguments})" for step in turn.steps if step.tool]
        rows += [f"- {note}" for note in turn.notes]
        if result is not None:
            rows += [f"- {check.name} {check.status}: {check.detail}" for check in result.checks]
        parts += ["---", "\n".join(rows)] if rows else []
    return "\n\n".join(parts) + "\n"


def _notify(session: Session, run: Run, answer: Answer, result: AgentResult, status: str) -> None:
    params = {
        **turn_as_object(session, answer, run.uri),
        "run": run.id,
        "status": status,
        "reason": result.reason,
        "needsKey": needs_key(result),
        "checks": [check.as_object() for check in result.checks],
        "usage": asdict(result.usage),
        "refinement": result.refinement and result.refinement.as_object(),
    }
    session.editor.notify("techlead/answer", params)
