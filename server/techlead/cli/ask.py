"""`techlead ask` and `techlead conversations`."""

import json
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from techlead.cli.answer import show_answer
from techlead.cli.arguments import parse_target
from techlead.cli.changes import decide
from techlead.cli.report import finish
from techlead.cli.session import Session
from techlead.cli.terminal import say
from techlead.core.answer import AskRequest
from techlead.core.results import ChangeResult


def ask(session: Session, arguments: Namespace) -> int:
    about = parse_target(arguments.about) if arguments.about else None
    request = AskRequest(
        Path.cwd(),
        arguments.question,
        about,
        arguments.free,
        arguments.refine,
        arguments.resume,
        arguments.new,
    )
    session.name_the_model()
    result = session.run(session.engine.ask(request, session.terminal))
    if isinstance(result, ChangeResult):
        return decide(session, result, arguments)
    return finish(result, as_json=arguments.json)


def conversations(session: Session, arguments: Namespace) -> int:
    memory = session.engine.conversations(Path.cwd())
    if arguments.clear:
        memory.clear(arguments.id)
    elif arguments.id:
        turns = memory.turns(memory.choose(arguments.id))
        if arguments.json:
            print(json.dumps({"status": "ok", "turns": [turn.as_object() for turn in turns]}))
        for turn in () if arguments.json else turns:
            say(f"> {turn.question}\n", "bold")
            show_answer(turn)
        return 0
    listed = memory.all()
    if arguments.json:
        print(
            json.dumps(
                {"status": "ok", "conversations": [asdict(conversation) for conversation in listed]}
            )
        )
        return 0
    for conversation in listed:
        date = conversation.updated[:10]
        say(f"{conversation.id}  {date}  {conversation.turns:>3}  {conversation.title}")
    if not listed:
        say("This project has no conversations.")
    return 0
