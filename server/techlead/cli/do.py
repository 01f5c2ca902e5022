"""`techlead do`."""

import asyncio
import json
import sys
from argparse import Namespace
from collections import deque
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from techlead.cli import report, review
from techlead.cli.answer import show_answer
from techlead.cli.arguments import parse_target
from techlead.cli.changes import discuss
from techlead.cli.session import Session
from techlead.cli.terminal import say
from techlead.core.command import CommandStep, DoRequest, OpenRequest, ToolRequest
from techlead.core.outcome import Outcome
from techlead.core.review import ReviewRequest
from techlead.core.tasks import TaskRequest


def do(session: Session, arguments: Namespace) -> int:
    request = DoRequest(
        Path.cwd(),
        arguments.request,
        Path(arguments.audio) if arguments.audio else None,
        arguments.listen,
        parse_target(arguments.about) if arguments.about else None,
    )
    last = session.run(_understand(session, request))
    if (command := last.command) is None:
        return report.finish(last, as_json=arguments.json)
    waiting, done, usage = deque(command.steps), [], last.usage
    if arguments.dry_run:
        last = replace(last, reason="Nothing was done, as this is a dry run.")
    else:
        session.name_the_model()
    while waiting and not arguments.dry_run:
        step = waiting.popleft()
        if not arguments.json:
            say(step.title, "bold", stderr=True)
        last, details = _perform(session, step, arguments)
        done.append({"title": step.title, **details})
        usage += last.usage
        waiting.extendleft(reversed(last.command.steps if last.command else ()))
        if command.aloud:
            session.run(session.engine.speak(last, session.terminal))
        is_left_open = last.changes and not last.in_place and not details.get("applied")
        if last.status not in ("ok", "unchanged") or is_left_open:
            break
    left = [step.title for step in waiting]
    if arguments.json:
        whole = {"status": last.status, "reason": last.reason, "command": command.text}
        print(json.dumps(whole | {"done": done, "not_done": left, "usage": asdict(usage)}))
    elif left:
        say("".join(f"Not done: {title}\n" for title in left).rstrip(), "yellow")
    return report.exit_code(last)


async def _understand(session: Session, request: DoRequest) -> Outcome:
    release, loop = asyncio.Event(), asyncio.get_running_loop()

    def on_enter() -> None:
        loop.remove_reader(sys.stdin)
        sys.stdin.readline()
        release.set()

    has_enter = request.listen and session.terminal.can_ask and sys.platform != "win32"
    if has_enter:
        say("Speak once it is listening. A pause or Enter ends it.", "dim", stderr=True)
        loop.add_reader(sys.stdin, on_enter)
    try:
        return await session.engine.understand(request, release, session.terminal)
    finally:
        if has_enter:
            loop.remove_reader(sys.stdin)


def _perform(
    session: Session, step: CommandStep, arguments: Namespace
) -> tuple[Outcome, dict[str, Any]]:
    """How it ended, and that for JSON. Without --json, it is shown."""
    engine, terminal, request = session.engine, session.terminal, step.request
    is_shown = not arguments.json
    if isinstance(request, OpenRequest):
        # A terminal has no editor to move, but most can open such a place with a click.
        place = {"path": str(request.path), "line": engine.line_of(request, {}) + 1}
        if is_shown:
            say("{path}:{line}".format_map(place))
        return Outcome("ok", ""), {"status": "ok", **place}
    if isinstance(request, ReviewRequest):
        outcome = session.run(engine.review(request, terminal))
        if is_shown:
            review.show(outcome)
        return outcome, review.as_object(outcome)
    if isinstance(request, TaskRequest):
        outcome = session.run(engine.tasks(request, terminal, engine.apply))
        if is_shown:
            say((outcome.reply or outcome.reason).rstrip())
        board = outcome.board.as_object() if outcome.board else {}
        return outcome, {"status": outcome.status, "reason": outcome.reason, **board}
    outcome, applied = session.run(engine.perform(request, terminal)), False
    if arguments.apply and outcome.changes and not outcome.in_place:
        fresh, applied = session.apply(outcome, force=False)
        outcome = replace(fresh, command=outcome.command)
    if is_shown and isinstance(request, ToolRequest) and outcome.advice and not outcome.changes:
        if request.tool and not outcome.attempts:
            say(outcome.reply)
        else:
            show_answer(outcome.advice)
        if outcome.status != "ok":
            say(outcome.reason, "bold red")
    elif is_shown and (arguments.apply or not terminal.can_ask):
        report.finish(outcome, as_json=False, applied=applied, can_force=False)
    elif is_shown:
        report.show(outcome)
        last, applied = discuss(session, outcome)
        outcome = replace(last, command=outcome.command)
    return outcome, report.as_object(outcome, applied=applied)
