"""An outcome as a diff with its evidence, as JSON, and as an exit status."""

import json
import sys
from dataclasses import asdict
from typing import Any

from rich.table import Table

from techlead.cli.answer import show_answer
from techlead.cli.ideas import show_ideas
from techlead.cli.terminal import CHECK_STYLES, console, plain, say
from techlead.core.document import split_lines
from techlead.core.errors import ModelError
from techlead.core.outcome import Outcome
from techlead.core.wording import counted, name_in

_EXIT_CODES = {"ok": 0, "unchanged": 0, "refused": 1, "error": 2, "cancelled": 130}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def exit_code(outcome: Outcome) -> int:
    return 3 if isinstance(outcome.error, ModelError) else _EXIT_CODES[outcome.status]


def finish(
    outcome: Outcome, *, as_json: bool, applied: bool = False, can_force: bool = True
) -> int:
    if as_json:
        print(json.dumps(as_object(outcome, applied=applied)))
        return exit_code(outcome)
    show(outcome)
    if applied:
        say("Applied. `techlead undo` takes it back.")
    elif outcome.in_place:
        pass
    elif outcome.changes and outcome.status == "ok":
        say("Nothing was changed: --apply writes it.")
    elif outcome.changes and outcome.status == "refused":
        say(
            "Nothing was changed"
            + ": --apply --force writes a refused change anyway" * can_force
            + "."
        )
    return exit_code(outcome)


def as_object(outcome: Outcome, *, applied: bool) -> dict[str, Any]:
    is_offered = outcome.status == "ok" or applied or outcome.in_place
    result = {
        "status": outcome.status,
        "reason": outcome.reason,
        "applied": applied,
        "diff": _diff(outcome) if is_offered else "",
        "attempts": outcome.attempts,
        "checks": [check.as_object() for check in outcome.checks],
        "findings": [
            {**asdict(f), "path": name_in(outcome.root, f.path)} for f in outcome.findings
        ],
        "usage": asdict(outcome.usage),
    }
    if outcome.advice:
        # A refused answer is no answer: it is under `last_attempt`.
        result |= outcome.advice.as_object() | ({} if outcome.status == "ok" else {"answer": ""})
    if outcome.refinement:
        result["refinement"] = outcome.refinement.as_object()
    if example := outcome.counterexample:
        result["counterexample"] = {**asdict(example), "path": name_in(outcome.root, example.path)}
    if outcome.attempts and outcome.status in ("refused", "error"):
        result["last_attempt"] = {"diff": _diff(outcome), "reply": outcome.reply}
    return result


def show(outcome: Outcome, *, with_diff: bool = True) -> None:
    if outcome.refinement:
        show_ideas(outcome.refinement)
    if outcome.advice and outcome.status == "ok":
        show_answer(outcome.advice)
    if outcome.in_place:
        names = [name_in(outcome.root, change.before.path) for change in outcome.changes]
        if names:
            say(f"Checked {', '.join(names)}\n", "bold")
    elif outcome.changes and with_diff:
        if outcome.status != "ok":
            say("The last attempt, which was not accepted:", "bold")
        _show_diff(_diff(outcome))
    elif outcome.status == "refused" and outcome.reply.strip():
        say("The last answer:", "bold")
        say(f"{outcome.reply.strip()}\n", "dim")
    if outcome.advice and outcome.advice.mode == "free" and outcome.status == "ok":
        say(outcome.reason, "dim", stderr=True)
    else:
        show_checks(outcome)
    for finding in outcome.findings if outcome.changes else ():
        place = f"{name_in(outcome.root, finding.path)}:{finding.line}"
        style = "red" if finding.severity == "error" else "yellow"
        say(f"{place}: {finding.severity} [{finding.rule}] {finding.message}", style)
    if usage := outcome.usage.calls and outcome.usage:
        counts = [counted(outcome.attempts, "attempt")] if outcome.attempts else []
        tokens = f"{usage.prompt_tokens} prompt and {usage.completion_tokens} reply tokens"
        say(
            ", ".join((*counts, counted(usage.calls, "call"), tokens)),
            "dim",
            stderr=not outcome.checks,
        )
    if outcome.status in ("error", "cancelled"):
        say(outcome.reason, "red", stderr=True)
    elif outcome.status == "refused":
        say(f"Refused. {outcome.reason}", "bold red")
    elif outcome.status == "unchanged":
        say(outcome.reason)


def show_checks(outcome: Outcome) -> None:
    if not outcome.checks:
        return
    table = Table(box=None, show_header=False, pad_edge=False)
    table.add_column(no_wrap=True)
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for check in outcome.checks:
        status = plain(check.status, CHECK_STYLES[check.status])
        table.add_row(plain(check.name, "bold"), status, plain(check.detail))
    console().print(table)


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


def _diff(outcome: Outcome) -> str:
    return "".join(
        change.diff(name_in(outcome.root, change.before.path)) for change in outcome.changes
    )
