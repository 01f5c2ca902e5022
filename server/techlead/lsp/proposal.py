"""A proposal in the editor's terms: the `techlead/proposal` notification, and marks on lines."""

from dataclasses import asdict

from techlead.core.changes import FileChange, Hunk
from techlead.core.document import Span
from techlead.core.evidence import Finding
from techlead.core.proposal import CRITIQUE
from techlead.core.results import ChangeResult
from techlead.lsp.editor import needs_key
from techlead.lsp.marks import Mark, MarkedText, bare_lines
from techlead.lsp.runs import Run
from techlead.lsp.session import Session


def proposal(session: Session, run: Run, result: ChangeResult) -> dict[str, object]:
    example = result.counterexample
    return {
        "run": run.id,
        "title": run.title,
        "uri": run.uri,
        "status": result.status,
        "reason": result.reason,
        "summary": _summary(result),
        "needsKey": needs_key(result),
        "caveat": result.caveat,
        "evidence": result.coverage,
        "applied": run.applied,
        "conflict": result.is_conflict,
        "outdated": run.freshness == "outdated",
        "restored": run.is_restored,
        "revisable": run.is_revisable,
        "inPlace": result.in_place,
        "counterexample": example and {"text": example.text, "keepable": bool(example.test)},
        "differences": [
            {
                **row.as_object(result.root),
                "uri": session.buffers.uri_of(row.path, run.uri),
                "label": row.label,
                "needsALook": row.needs_a_look,
            }
            for row in result.diff.rows
        ],
        "sameOn": result.diff.footer,
        "alert": result.proposal.evidence.alert if result.proposal and result.diff.rows else "",
        "grant": result.grant and {"command": result.grant.command, "label": result.grant.label},
        "attempts": result.attempts,
        "reply": result.reply,
        "explanation": result.explanation,
        "files": [
            {
                "uri": session.buffers.uri_of(change.before.path, run.uri),
                "name": session.editor.name_of(change.before.path),
                "created": not change.before.exists,
                "deleted": change.deletes,
                "before": change.before.text,
                "after": change.after,
                "encoding": change.before.encoding,
                "hunks": [_hunk(change, hunk) for hunk in change.shown_hunks],
            }
            for change in result.changes or _no_change(run, result)
        ],
        "refinement": result.refinement and result.refinement.as_object(),
        "checks": [check.as_object() for check in result.checks],
        "findings": [
            {
                "rule": finding.rule,
                "severity": finding.severity,
                "uri": session.buffers.uri_of(finding.path, run.uri),
                "line": finding.line,
                "message": finding.message,
            }
            | _characters(session, result, finding)
            for finding in result.findings
        ],
        "usage": asdict(result.usage),
    }


def _summary(result: ChangeResult) -> str:
    """The reason, without the names of the checks that had nothing to say."""
    if result.status != "ok" or result.proposal is None:
        return result.reason
    return result.proposal.evidence.coverage_detail or "Every changed statement was run."


def _hunk(change: FileChange, shown: Hunk) -> dict[str, object]:
    """Where a hunk is in the old text, and its lines with the signs of a unified diff."""
    old, new = bare_lines(change.before.text), bare_lines(change.after)
    rows, done = [], shown.old.start
    for hunk in change.hunks:
        if shown.old.covers(hunk.old) and shown.new.covers(hunk.new):
            rows += [f" {line}" for line in old[done : hunk.old.start]]
            rows += [f"-{line}" for line in old[hunk.old.start : hunk.old.stop]]
            rows += [f"+{line}" for line in new[hunk.new.start : hunk.new.stop]]
            done = hunk.old.stop
    return {"line": shown.old.start + 1, "oldLines": len(shown.old), "diff": "\n".join(rows)}


def _characters(session: Session, result: ChangeResult, finding: Finding) -> dict[str, int]:
    """The finding's part of its line in the new text, in the client's position encoding."""
    texts = {change.before.path: change.after for change in result.changes}
    if finding.columns is None or finding.path not in texts:
        return {}
    line = "".join(bare_lines(texts[finding.path])[finding.line - 1 : finding.line])
    start, end = (session.editor.capabilities.codec.width(line[:at]) for at in finding.columns)
    return {"character": start, "endCharacter": end}


def _no_change(run: Run, result: ChangeResult) -> list[FileChange]:
    """An empty change, so that a refinement is shown beside its file before it has one to offer."""
    if result.refinement is None or run.source is None:
        return []
    return [FileChange(run.source, run.source.text, Span(0, 0), Span(0, 0))]


def marked_texts(session: Session, run: Run, result: ChangeResult) -> dict[str, MarkedText]:
    """The findings by URI: on the new lines if applied, else on those that they would replace."""
    changes = {change.before.path: change for change in result.changes}
    documents = session.buffers.documents(run.uri)
    if run.source:
        documents[run.source.path] = run.source
    is_resolved = result.refinement is not None and result.refinement.chosen == "resolution"
    from_ruff = {
        finding for check in result.checks if check.name == "ruff" for finding in check.findings
    }
    texts, is_there = {}, run.applied or result.in_place
    for path in {finding.path for finding in result.findings}:
        change = changes.get(path)
        if change:
            text = change.after if is_there else change.before.text
        elif path in documents:
            text = documents[path].text
        else:
            continue
        marks = [
            Mark(
                change.line_before(found.line - 1) if change and not is_there else found.line - 1,
                found.rule,
                found.severity,
                found.message,
                proposal=None if is_there else run.id,
                is_from_ruff=found in from_ruff,
                columns=found.columns if is_there or _keeps_line(change, found) else None,
            )
            for found in result.findings
            # The resolution was written to answer these points, so they end with the proposal.
            if found.path == path and not (run.applied and found.rule == CRITIQUE and is_resolved)
        ]
        texts[session.buffers.uri_of(path, run.uri)] = MarkedText(text, marks)
    return texts


def _keeps_line(change: FileChange | None, finding: Finding) -> bool:
    """Whether the finding's line is in the old text too, so that its columns hold there."""
    if change is None:
        return True
    old, new = change.line_before(finding.line - 1), finding.line - 1
    return bare_lines(change.before.text)[old : old + 1] == bare_lines(change.after)[new : new + 1]
