"""`techlead do`."""

import asyncio
import json
import sys
from argparse import Namespace
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from techlead.cli import report, review
from techlead.cli.answer import show_answer
from techlead.cli.arguments import parse_target
from techlead.cli.changes import discuss
from techlead.cli.session import Session
from techlead.cli.terminal import say
from techlead.core.answer import Answer
from techlead.core.command import CommandStep, DoRequest, OpenRequest, ToolRequest
from techlead.core.results import (
    AnswerResult,
    ChangeResult,
    CommandResult,
    LocationResult,
    Result,
    ReviewResult,
    TasksResult,
)


def do(session: Session, arguments: Namespace) -> int:
    request = DoRequest(
        Path.cwd(),
        arguments.request,
        Path(arguments.audio) if arguments.audio else None,
        arguments.listen,
        parse_target(arguments.about) if arguments.about else None,
    )
    understood = session.run(_understand(session, request))
    if understood.command is None:
        return report.finish(understood, as_json=arguments.json)
    run, done = session.engine.start_command(understood), []
    last: Result = replace(understood, reason="Nothing was done, as this is a dry run.")
    if not arguments.dry_run:
        session.name_the_model()
        for step in run:
            if not arguments.json:
                say(step.title, "bold", stderr=True)
            last = session.run(run.perform(step, session.terminal))
            if arguments.apply and isinstance(last, ChangeResult):
                last = session.accept(last)
            if not arguments.json:
                last = _present(session, step, last, may_ask=not arguments.apply)
            done.append({"title": step.title, **_as_object(step, last)})
            session.run(run.finish_step(last, session.terminal))
    if arguments.json:
        whole = {"status": last.status, "reason": last.reason, "command": run.command.text}
        print(
            json.dumps(whole | {"done": done, "not_done": run.not_done, "usage": asdict(run.usage)})
        )
    elif arguments.dry_run:
        say("\n".join(f"Would do: {title}" for title in run.not_done))
    elif run.not_done:
        say("\n".join(f"Not done: {title}" for title in run.not_done), "yellow")
    return report.exit_code(last)


async def _understand(session: Session, request: DoRequest) -> CommandResult:
    stop_recording, loop = asyncio.Event(), asyncio.get_running_loop()

    def on_enter() -> None:
        loop.remove_reader(sys.stdin)
        sys.stdin.readline()
        stop_recording.set()

    has_enter = request.listen and session.terminal.can_ask and sys.platform != "win32"
    if has_enter:
        say("Speak once it is listening. A pause or Enter ends it.", "dim", stderr=True)
        loop.add_reader(sys.stdin, on_enter)
    try:
        return await session.engine.understand(request, stop_recording, session.terminal)
    finally:
        if has_enter:
            loop.remove_reader(sys.stdin)


def _present(session: Session, step: CommandStep, result: Result, *, may_ask: bool) -> Result:
    """Show a step's result. Returns it as the user has left it."""
    match result, step.request:
        case LocationResult(), OpenRequest(path=path):
            # A terminal has no editor to move, but most can open such a place with a click.
            say(f"{path}:{result.line + 1}")
        case ReviewResult(), _:
            review.show(result)
        case TasksResult(), _:
            say((result.text or result.reason).rstrip())
        case AnswerResult(answer=Answer() as answer), ToolRequest(tool=tool):
            if tool and not result.attempts:
                say(result.reply)
            else:
                show_answer(answer)
            if result.status != "ok":
                say(result.reason, "bold red")
        case ChangeResult(), _ if may_ask and session.terminal.can_ask:
            report.show(result)
            return discuss(session, result)
        case _:
            report.finish(result, as_json=False)
    return result


def _as_object(step: CommandStep, result: Result) -> dict[str, Any]:
    match result, step.request:
        case LocationResult(), OpenRequest(path=path):
            return {"status": result.status, "path": str(path), "line": result.line + 1}
        case ReviewResult(), _:
            return review.as_object(result)
        case TasksResult(), _:
            board = result.board.as_object() if result.board else {}
            return {"status": result.status, "reason": result.reason, **board}
    return report.as_object(result)
