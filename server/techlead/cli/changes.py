"""The commands that end in a diff with its evidence, and the user's decision about it."""

from argparse import Namespace
from dataclasses import replace

from techlead.cli.arguments import parse_target
from techlead.cli.report import (
    APPLIED,
    exit_code,
    finish,
    show,
    show_checks,
    show_findings,
    show_headline,
    show_usage,
)
from techlead.cli.session import Session
from techlead.cli.terminal import say
from techlead.core.actions import ACTIONS, REFINE
from techlead.core.checks import CHECK_NAMES
from techlead.core.differences import Row
from techlead.core.errors import InputError, suggestion
from techlead.core.host import Notice
from techlead.core.proposal import WaitingProposal, new_id
from techlead.core.refinement import title_of
from techlead.core.request import EditRequest
from techlead.core.results import ChangeResult
from techlead.engine import waiting


def change(session: Session, arguments: Namespace) -> int:
    check_force(arguments)
    is_interactive = session.terminal.can_ask and not (arguments.apply or arguments.json)
    path, place = parse_target(arguments.target)
    request = EditRequest(
        path,
        place,
        ACTIONS.get(arguments.command, REFINE),
        arguments.instruction,
        required_checks=required_checks(arguments),
        same_behavior=arguments.same_behavior,
        defer_warnings=is_interactive and arguments.command != REFINE.name,
    )
    session.name_the_model()
    engine, terminal = session.engine, session.terminal
    if request.action is REFINE:
        result = session.run(engine.refine(request, terminal, arguments.ideas, arguments.fast))
    else:
        result = session.run(
            engine.edit(request, terminal, agent=getattr(arguments, "agent", False))
        )
    return decide(session, result, arguments)


def check_force(arguments: Namespace) -> None:
    if arguments.force and not arguments.apply:
        raise InputError("--force only works together with --apply: add that, or leave it out.")


def decide(session: Session, result: ChangeResult, arguments: Namespace) -> int:
    """Apply a proposed change, print it, or ask about it, as the flags and the terminal allow."""
    can_force = "force" in arguments
    if arguments.apply:
        result = session.accept(result, force=can_force and arguments.force)
    if arguments.apply or arguments.json or not session.terminal.can_ask:
        kept = _keep(session, result, arguments.command)
        return finish(result, as_json=arguments.json, can_force=can_force, waiting_id=kept)
    show(result)
    if result.has_deferred_checks:
        shown = result.checks
        result = session.run(session.engine.finish_checks(result, session.terminal))
        show_checks(updated := [check for check in result.checks if check not in shown])
        show_findings([finding for check in updated for finding in check.findings], result.root)
        show_usage(result)
    return exit_code(discuss(session, result))


def _keep(session: Session, result: ChangeResult, title: str) -> str | None:
    """Store a change that was not written, and return the id that `apply` takes."""
    result = result.as_last_checked
    if result.proposal is None or result.applied or not result.can_be_applied:
        return None
    try:
        waiting.keep(kept := WaitingProposal(new_id(), title, result.proposal), {}, session.started)
    except InputError as error:
        session.terminal.emit(Notice(str(error), warning=True))
        return None
    return kept.id


def can_keep_a_test(result: ChangeResult) -> bool:
    return "t" in _choices(result)


def discuss(session: Session, result: ChangeResult) -> ChangeResult:
    """Accept, revise or discard, at a terminal. Returns the proposal as it was left."""
    terminal, engine = session.terminal, session.engine
    while len(choices := _choices(result)) > 1:
        if not result.in_place:
            show_headline(result)
        answer = terminal.choose(choices, default="d")
        if answer == "d":
            say("Nothing was changed.")
            break
        if answer == "t" and not result.counterexample:
            show(
                kept := session.run(engine.keep_row(result, _choose_row(session, result), terminal))
            )
            if result.in_place:
                discuss(session, kept)
                break
            result = kept if kept.status == "ok" else result
        elif answer == "t":
            show(test := session.run(engine.keep_counterexample(result, terminal)))
            discuss(session, test)
            if result.in_place:
                break
        elif answer in _other_ideas(result):
            result = session.run(engine.choose_idea(result, answer, terminal))
            show(replace(result, refinement=None))
        elif answer in ("r", "w"):
            wrong = _choose_row(session, result) if answer == "w" else None
            follow_up = terminal.ask(
                "What should it do? (optional)" if wrong else "What should change?"
            )
            show(revised := session.run(engine.revise(result, follow_up, terminal, wrong)))
            # A follow-up that came to nothing does not cost the user the proposal they had.
            result = revised if revised.proposal else result
        else:
            result = session.accept(result, force=answer == "force")
            if result.applied:
                say(APPLIED)
                break
            show(result)
    return result


def _choices(result: ChangeResult) -> dict[str, str]:
    choices = {}
    if result.can_be_revised and result.status != "error":
        if result.status == "ok":
            choices["a"] = "accept"
        elif result.changes:
            choices["force"] = "take it anyway"
        choices["r"] = "revise"
    choices |= {label: f"see {title_of(label)}" for label in _other_ideas(result)}
    if refinement := result.refinement:
        choices |= {side.best: f"pick “{side.in_short}”" for side in refinement.other_sides}
    if result.counterexample and result.counterexample.test:
        choices["t"] = "keep the counterexample as a test"
    elif result.diff.rows and not result.counterexample and result.status == "ok":
        choices["t"] = "keep a row as a test"
        choices |= {"w": "mark a row as wrong"} if result.can_be_revised else {}
    return {**choices, "d": "done" if result.in_place else "discard"}


def _choose_row(session: Session, result: ChangeResult) -> Row:
    calls = {str(number): row.call for number, row in enumerate(result.diff.rows, 1)}
    return result.row(int(session.terminal.choose(calls, default="1")) if len(calls) > 1 else 1)


def _other_ideas(result: ChangeResult) -> list[str]:
    return result.refinement.alternatives if result.refinement else []


def required_checks(arguments: Namespace) -> frozenset[str]:
    for name in arguments.require:
        if name not in CHECK_NAMES:
            raise InputError(f"There is no check `{name}`: {suggestion(name, CHECK_NAMES)}")
    return frozenset(arguments.require)
