"""The edit agent: ask, check, and feed back what failed until it passes or retries run out."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from techlead.agents.attempt import Attempt, examine, fingerprint, submit
from techlead.agents.edit.job import Job, check_instruction, prepare_job
from techlead.agents.edit.name_hints import look_up
from techlead.agents.edit.prompt import EditPrompt, Turn, build_prompt
from techlead.agents.workshop import Workshop
from techlead.core.actions import ACTIONS
from techlead.core.changes import FileChange
from techlead.core.document import split_lines
from techlead.core.errors import InputError, TechLeadError
from techlead.core.host import Host, Progress
from techlead.core.outcome import Finding, Outcome
from techlead.core.refinement import CRITIQUE
from techlead.core.request import Cursor, EditRequest
from techlead.core.user_settings import Role
from techlead.guard.intent import followed_up
from techlead.guard.pipeline import judge_the_rest, stopped_at
from techlead.llm.gateway import Gateway
from techlead.llm.messages import Reply
from techlead.prompts import render
from techlead.syntax.fences import fence
from techlead.syntax.splice.blocks import is_answered
from techlead.syntax.splice.selection import Spliced
from techlead.workspace.snapshot import Snapshot

_TEMPERATURE_OF_A_RETRY = 0.5
_TEMPERATURE_OF_A_FRESH_START = 0.7
_TEMPERATURE_AFTER_A_REPEAT = 0.9


@dataclass(frozen=True)
class Exchange:
    """All that is needed to go on from a finished run."""

    job: Job
    prompt: EditPrompt | None
    """None if no model has been asked yet."""
    turns: tuple[Turn, ...]
    """The earlier proposals, each with the user's follow-up."""
    last: Attempt
    attempts: int
    points: tuple[tuple[str, str], ...] = ()
    """What a critic said of `last`: the quote, and the point."""


async def propose(job: Job, gateway: Gateway, host: Host) -> Outcome:
    return await _converse(job, await build_prompt(job, gateway), (), gateway, host)


async def revise(
    exchange: Exchange, instruction: str, snapshot: Snapshot, gateway: Gateway, host: Host
) -> Outcome:
    check_instruction(instruction)
    job = await asyncio.to_thread(exchange.job.moved_to, snapshot)
    job = replace(job, intent=followed_up(job.intent, instruction), by_model=True)
    turn = Turn(exchange.last.answer, render("revise", instruction=instruction))
    gateway.learn_secrets(job.target.document.text)
    prompt = exchange.prompt or await build_prompt(job, gateway)
    return await _converse(job, prompt, (*exchange.turns, turn), gateway, host)


async def rebase(
    outcome: Outcome, exchange: Exchange, snapshot: Snapshot, gateway: Gateway, host: Host
) -> Outcome:
    """Move a change to the current text and check it again there."""
    old, last = exchange.job, exchange.last
    if last.change is None:
        return outcome
    try:
        job = await asyncio.to_thread(old.moved_to, snapshot)
    except InputError as error:
        checks = stopped_at([], "The code was edited after this check.")
        return replace(outcome, status="error", reason=str(error), error=error, checks=checks)
    document = job.test_file or job.target.document
    if (document.text, job.target.document.text, job.project) == (
        last.change.before.text,
        old.target.document.text,
        old.project,
    ):
        last = replace(last, change=replace(last.change, before=document))
    else:
        gateway.learn_secrets(job.target.document.text)
        same_rules = job.project == old.project
        last = await examine(job, last.reply, gateway, host, last if same_rules else None)
    return conclude(replace(exchange, job=job, last=last))


async def finish_judging(exchange: Exchange, gateway: Gateway) -> Outcome:
    last = exchange.last
    assert last.change is not None
    evidence = await judge_the_rest(
        submit(exchange.job, Spliced(last.change), gateway), last.evidence
    )
    return conclude(replace(exchange, last=replace(last, evidence=evidence)))


async def keep_counterexample(
    outcome: Outcome, snapshot: Snapshot, shop: Workshop, gateway: Gateway, host: Host
) -> Outcome:
    """Propose the input on which a change broke as a test of the old behavior."""
    example = outcome.counterexample
    if example is None or not example.test:
        raise InputError("That run has no counterexample that can be written as a test.")
    change = next(each for each in outcome.changes if each.before.path == example.path)
    line = next(
        f.line - 1 for f in outcome.findings if (f.rule, f.path) == ("behavior", example.path)
    )
    place = Cursor(line if outcome.in_place else change.line_before(line))
    request = EditRequest(example.path, place, ACTIONS["write-tests"])
    job = replace(await asyncio.to_thread(prepare_job, request, snapshot, shop), by_model=False)
    attempt = await examine(job, Reply(fence(example.test), cut_off=False), gateway, host)
    return conclude(Exchange(job, None, (), attempt, 0))


async def write(
    job: Job,
    prompt: EditPrompt,
    turns: Sequence[Turn],
    gateway: Gateway,
    temperature: float | None = None,
    role: Role = "writer",
) -> Reply:
    messages, prefill = prompt.messages(turns), None if job.intent.instructions else prompt.prefill
    profile = await gateway.profile(role)
    # The resolver may be another model than the one that the briefing is for.
    if prefill and prefill.continues and not profile.continues:
        prefill = None

    def enough(text: str) -> bool:
        if prefill and (prefill.whole(text) or prefill.is_lost(text)):
            return True
        return not job.test_file and is_answered(job.target, text, at_once=profile.is_small)

    room = prompt.room_for_reply(messages)
    reply = await gateway.chat(
        role,
        messages,
        max_tokens=min(room, prefill.most_tokens) if prefill else room,
        temperature=temperature,
        enough=enough,
        start=prefill.start if prefill else "",
    )
    return prefill.finished(reply) if prefill else reply


async def _converse(
    job: Job, prompt: EditPrompt, turns: tuple[Turn, ...], gateway: Gateway, host: Host
) -> Outcome:
    tries = job.project.settings.retries + 1
    failed: dict[str, Attempt] = {}
    retry: list[Turn] = []
    temperature = None
    for number in range(1, tries + 1):
        host.emit(Progress("Writing" if number == 1 else f"Writing, attempt {number} of {tries}"))
        try:
            reply = await write(job, prompt, [*turns, *retry], gateway, temperature)
        except TechLeadError as error:
            if not failed:
                raise
            last = [*failed.values()][-1]
            attempt = replace(last, evidence=replace(last.evidence, interruption=error))
            number -= 1
            break
        # It takes a parse of the whole file, and most first answers pass.
        key = await asyncio.to_thread(fingerprint, job, reply) if failed else ""
        # The same tree can differ in its comments, and `shape` reads those.
        is_repeat = key in failed and (
            failed[key].reply == reply or failed[key].evidence.checks[0].status != "failed"
        )
        attempt = failed[key] if is_repeat else await examine(job, reply, gateway, host)
        if attempt.evidence.failure is None:
            break
        if not is_repeat and number < tries:
            context = job.shop.context(job.project, job.snapshot, gateway, host)
            attempt = replace(attempt, looked_up=await look_up(attempt, context))
        failed[key or await asyncio.to_thread(fingerprint, job, reply)] = attempt
        if is_repeat:
            retry, temperature = [attempt.afresh], _TEMPERATURE_AFTER_A_REPEAT
        elif prompt.prefill and not turns and attempt.needs_another_approach:
            retry, temperature = [attempt.afresh], _TEMPERATURE_OF_A_FRESH_START
        else:
            retry, temperature = [attempt.correction], _TEMPERATURE_OF_A_RETRY
    return conclude(Exchange(job, prompt, turns, attempt, number))


def conclude(exchange: Exchange) -> Outcome:
    attempt, evidence = exchange.last, exchange.last.evidence
    change = attempt.change if attempt.change and attempt.change.hunks else None
    status, reason = evidence.verdict(exchange.job.intent.required_checks if change else ())
    if status == "ok" and change is None:
        status, reason = "unchanged", "The model found nothing to change."
    return Outcome(
        status,
        reason,
        changes=(change,) if change else (),
        checks=evidence.checks,
        attempts=exchange.attempts,
        reply=attempt.reply.text,
        error=evidence.interruption if status == "error" else None,
        root=exchange.job.project.root,
        critique=tuple(_located(change, *point) for point in exchange.points if change),
        awaits_judge=status == "ok" and bool(evidence.waiting),
        exchange=exchange,
    )


def _located(change: FileChange, quote: str, point: str) -> Finding:
    wanted = "".join(quote.strip().partition("\n")[0].split())
    lines = enumerate(split_lines(change.new_code), change.new_span.start)
    found = (number for number, line in lines if wanted and wanted in "".join(line.split()))
    line = next(found, change.new_span.start)
    return Finding(CRITIQUE, "warning", change.before.path, line + 1, point)
