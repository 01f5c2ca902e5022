"""`techlead tasks`."""

import json
from argparse import Namespace
from dataclasses import asdict, fields, replace
from pathlib import Path

from techlead.cli.arguments import parse_target
from techlead.cli.report import exit_code, finish
from techlead.cli.session import Session
from techlead.cli.terminal import say
from techlead.core.tasks import TaskRequest


def tasks(session: Session, arguments: Namespace) -> int:
    given = {
        each.name: getattr(arguments, each.name)
        for each in fields(TaskRequest)
        if each.name in arguments
    }
    about = given.pop("about", None)
    order = TaskRequest(Path.cwd(), **given, about=parse_target(about) if about else None)
    engine, terminal = session.engine, session.terminal
    if order.verb in ("new", "run"):
        session.name_the_model()
    outcome = session.run(engine.tasks(order, terminal, engine.apply))
    if outcome.changes and not outcome.in_place:
        outcome, applied = session.apply(outcome, force=getattr(arguments, "force", False))
        return finish(outcome, as_json=arguments.json, applied=applied)
    if outcome.board is None:
        return finish(outcome, as_json=arguments.json)
    if arguments.json:
        own = {"status": outcome.status, "reason": outcome.reason, "usage": asdict(outcome.usage)}
        text = {"text": outcome.reply} if order.verb in ("show", "export") else {}
        print(json.dumps(own | text | outcome.board.as_object()))
        return exit_code(outcome)
    shown = (
        outcome
        if outcome.reply
        else session.run(engine.tasks(replace(order, verb="list"), terminal, engine.apply))
    )
    say(shown.reply.rstrip())
    if outcome.reason not in shown.reply:
        say(outcome.reason, "bold", stderr=order.verb == "export")
    return exit_code(outcome)
