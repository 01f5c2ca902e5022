"""A result as a diff with its evidence, as JSON, and as an exit status."""

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from textwrap import shorten
from typing import Any

from rich.table import Table

from techlead.cli.answer import show_answer
from techlead.cli.ideas import show_ideas, show_sides
from techlead.cli.terminal import CHECK_STYLES, console, plain, say
from techlead.core.cells import place_in_cells
from techlead.core.changes import FileChange
from techlead.core.differences import BehaviorDiff
from techlead.core.document import split_lines
from techlead.core.errors import ModelError
from techlead.core.evidence import CheckResult, Finding
from techlead.core.results import AgentResult, AnswerResult, ChangeResult, Result
from techlead.core.wording import counted, name_in, quoted_explanation

APPLIED = "Applied. `techlead undo` takes it back."
_EXIT_CODES = {"ok": 0, "unchanged": 0, "refused": 1, "error": 2, "cancelled": 130}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}
_LONGEST_REPEAT = 100


def exit_code(result: Result) -> int:
    return 3 if isinstance(result.error, ModelError) else _EXIT_CODES[result.status]


def finish(
    result: Result, *, as_json: bool, can_force: bool = False, waiting_id: str | None = None
) -> int:
    """Print `result`. `can_force` says that the command has the --force flag."""
    if as_json:
        print(json.dumps(as_object(result) | ({"id": waiting_id} if waiting_id else {})))
        return exit_code(result)
    show(result)
    change = ChangeResult.ending_as(result)
    if change.applied:
        say(APPLIED)
    elif change.can_be_applied and waiting_id and change.status == "ok":
        say(f"Nothing was changed: `techlead apply {waiting_id}` writes it.")
    elif change.can_be_applied and waiting_id:
        say(f"Nothing was changed: `techlead apply {waiting_id} --force` writes it anyway.")
    elif change.can_be_applied and change.status == "ok":
        say("Nothing was changed: --apply writes it.")
    elif change.can_be_applied and can_force:
        say("Nothing was changed: --apply --force writes a refused change anyway.")
    elif change.can_be_applied:
        say("Nothing was changed.")
    show_headline(change)
    return exit_code(result)


def as_object(ended: Result) -> dict[str, Any]:
    """The JSON of an edit or an answer. A run that failed early has the same keys."""
    result, change = _as_agent_result(ended), ChangeResult.ending_as(ended)
    is_offered = result.status == "ok" or change.applied or change.in_place
    found = {
        "status": result.status,
        "reason": result.reason,
        "caveat": change.caveat,
        "evidence": change.coverage,
        "applied": change.applied,
        "diff": _diff(change) if is_offered else "",
        "explanation": change.explanation,
        "attempts": result.attempts,
        "checks": [check.as_object() for check in result.checks],
        "findings": [_finding_as_object(finding, result.root) for finding in change.findings],
        "differences": [row.as_object(result.root) for row in change.diff.rows],
        "usage": asdict(result.usage),
    }
    if result.answer:
        # A refused answer is no answer: it is under `last_attempt`.
        found |= result.answer.as_object() | ({} if result.status == "ok" else {"answer": ""})
    if result.refinement:
        found["refinement"] = result.refinement.as_object()
    if example := change.counterexample:
        found["counterexample"] = {**asdict(example), "path": name_in(result.root, example.path)}
    if result.attempts and result.status in ("refused", "error"):
        found["last_attempt"] = {"diff": _diff(change), "reply": result.reply}
    return found


def _finding_as_object(finding: Finding, root: Path | None) -> dict[str, Any]:
    found = {**asdict(finding), "path": name_in(root, finding.path)}
    if columns := found.pop("columns"):
        found |= {"column": columns[0] + 1, "end_column": columns[1] + 1}
    return found


def show(ended: Result) -> None:
    result, change = _as_agent_result(ended), ChangeResult.ending_as(ended)
    explanation = change.explanation
    if change.caveat:
        say(f"{change.caveat}\n", "bold yellow")
    if result.refinement:
        show_ideas(result.refinement)
    if result.answer and result.status == "ok":
        show_answer(result.answer)
    if change.in_place:
        if names := [name_in(result.root, changed.before.path) for changed in change.changes]:
            say(f"Checked {', '.join(names)}\n", "bold")
    elif change.changes:
        if result.status != "ok":
            say("The last attempt, which was not accepted:", "bold")
        _show_diff(_diff(change))
        _show_deletions(change)
    elif result.status == "refused" and result.reply.strip() not in ("", explanation):
        say("The last answer:", "bold")
        say(f"{result.reply.strip()}\n", "dim")
        explanation = "" if explanation in result.reply else explanation
    if lines := quoted_explanation(explanation):
        say("\n".join((*lines, "")))
    if not change.counterexample:
        _show_rows(change.diff)
    if result.answer and result.answer.mode == "free" and result.status == "ok":
        say(result.reason, "dim", stderr=True)
    else:
        show_checks(result.checks)
    show_findings(
        change.findings if change.changes else (), result.root, result.checks, change.changes
    )
    show_usage(result)
    if result.status in ("error", "cancelled"):
        say(result.reason, "red", stderr=True)
    elif result.status == "refused":
        is_shown = any(result.reason.endswith(check.detail) for check in result.checks)
        say(f"Refused. {_opening(result.reason) if is_shown else result.reason}", "bold red")
    elif result.status == "unchanged":
        say(result.reason)


def show_headline(result: ChangeResult) -> None:
    """Say how much of a change that passed was run. It is the last line, so that it is read."""
    if result.refinement:
        show_sides(result.refinement)
    if result.proposal and result.status == "ok":
        evidence = result.proposal.evidence
        is_in_doubt = evidence.alert or (result.refinement and result.refinement.dissent)
        style = "bold green" if result.coverage == "full" and not is_in_doubt else "bold yellow"
        say(f"{evidence.alert} {evidence.headline}".lstrip(), style)


def show_findings(
    findings: Sequence[Finding],
    root: Path | None,
    shown: Sequence[CheckResult] = (),
    changes: Sequence[FileChange] = (),
) -> None:
    """A long message is cut short if one of the `shown` checks has said all of it."""
    texts = {change.before.path: change.after for change in changes}
    for finding in findings:
        place = f"{name_in(root, finding.path)}:{finding.line}"
        if cell := place_in_cells(texts.get(finding.path, ""), finding.line - 1):
            place += f" ({cell})"
        style = "red" if finding.severity == "error" else "yellow"
        is_shown = any(finding.message.rstrip(".") in check.detail for check in shown)
        message = _opening(finding.message) if is_shown else finding.message
        say(f"{place}: {finding.severity} [{finding.rule}] {message}", style)


def show_usage(result: AgentResult) -> None:
    if (usage := result.usage).calls:
        counts = [counted(result.attempts, "attempt")] if result.attempts else []
        tokens = f"{usage.prompt_tokens} prompt and {usage.completion_tokens} reply tokens"
        say(
            ", ".join((*counts, counted(usage.calls, "call"), tokens)),
            "dim",
            stderr=not result.checks,
        )


def show_checks(checks: Sequence[CheckResult]) -> None:
    if not checks:
        return
    table = Table(box=None, show_header=False, pad_edge=False)
    table.add_column(no_wrap=True)
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for check in checks:
        status = plain(check.status, CHECK_STYLES[check.status])
        table.add_row(plain(check.name, "bold"), status, plain(check.detail))
    console().print(table)


def _show_deletions(result: ChangeResult) -> None:
    """A diff shows a move as two files, and an empty file not at all."""
    targets = {change.moved_from: change.before.path for change in result.changes}
    for path in (change.before.path for change in result.changes if change.deletes):
        name, target = name_in(result.root, path), targets.get(path)
        said = f"Moves {name} to {name_in(result.root, target)}" if target else f"Deletes {name}"
        say(f"{said}.", "bold")


def _show_rows(diff: BehaviorDiff) -> None:
    if not diff.rows:
        return
    table = Table(box=None, show_header=False, pad_edge=False)
    for is_short in (False, False, True, False, True):
        table.add_column(overflow="fold", no_wrap=is_short)
    for row in diff.rows:
        style = "bold yellow" if row.needs_a_look else "dim"
        cells = (plain(row.call, "bold"), plain(row.before), "->", plain(row.after))
        table.add_row(*cells, plain(row.label, style))
    console().print(table)
    say(f"{diff.footer}\n" if diff.footer else "")


def _opening(text: str) -> str:
    return text if len(text) <= _LONGEST_REPEAT else shorten(text, _LONGEST_REPEAT)


def _as_agent_result(result: Result) -> AgentResult:
    return result if isinstance(result, ChangeResult) else AnswerResult.ending_as(result)


def _show_diff(diff: str) -> None:
    output = console()
    if not output.is_terminal:
        # Piped, it stays a patch: tabs and carriage returns must survive.
        sys.stdout.write(f"{diff}\n")
        return
    for line in split_lines(diff):
        style = "bold" if line.startswith(("--- ", "+++ ")) else _DIFF_STYLES.get(line[0], "")
        output.print(plain(line.rstrip("\r\n"), style), soft_wrap=True)
    output.print()


def _diff(result: ChangeResult) -> str:
    return "".join(
        change.diff(name_in(result.root, change.before.path)) for change in result.changes
    )
