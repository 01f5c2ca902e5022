"""The life of a run: work, show the outcome, and apply it when the user says so."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from lsprotocol import types

from techlead.core.errors import TechLeadError
from techlead.core.host import Host, Progress
from techlead.core.outcome import Outcome
from techlead.lsp.answers import tell_answer
from techlead.lsp.applying import apply_change, bring_up_to_date
from techlead.lsp.editor import OUR_BUG
from techlead.lsp.progress import EditorHost, Reporter
from techlead.lsp.proposal import marked_texts, proposal
from techlead.lsp.question import Choice, OtherIdea, ask
from techlead.lsp.runs import Run, is_applicable
from techlead.lsp.session import Session
from techlead.lsp.settings_faults import show_settings_fault

if TYPE_CHECKING:
    from techlead.engine import Engine

log = logging.getLogger(__name__)


def start_run(
    session: Session, run: Run, work: Callable[["Engine", Host], Awaitable[Outcome]]
) -> None:
    reporter = Reporter(session, run)
    # Taken now: the range is about this text, and the user may type while the engine loads.
    snapshot = session.buffers.documents(run.uri)

    async def job() -> Outcome:
        reporter.emit(Progress("Starting"))
        engine = await session.settings.engine()
        run.outcome = await work(engine, EditorHost(reporter, lambda: snapshot))
        if not is_applicable(run.outcome):
            return run.outcome
        return await bring_up_to_date(session, run, engine, run.outcome, reporter)

    def finish(outcome: Outcome) -> None:
        if outcome.status == "cancelled":
            run.outcome = outcome = replace(outcome, changes=(), checks=())
        run.outcome = run.outcome or outcome
        tell_answer(session, run, outcome)
        if run.is_a_question and not outcome.changes:
            session.forget(run)
        else:
            _present(session, run, outcome)
            if outcome.awaits_judge and outcome is run.outcome:
                run.judging = session.spawn(_judge_the_rest(session, run, outcome, reporter))

    _start_job(session, run, "Starting", reporter, job(), finish)


async def _judge_the_rest(session: Session, run: Run, shown: Outcome, reporter: Reporter) -> None:
    """While the user reads the diff. Accepting or discarding it ends this."""
    engine = await session.settings.engine()
    judged = await engine.judge_the_rest(shown, EditorHost(reporter, dict))
    if run.judging is asyncio.current_task() and run.outcome is shown:
        run.outcome = judged
        session.diagnostics.put(run.id, marked_texts(session, run, judged))
        if session.editor.capabilities.proposals:
            session.editor.notify("techlead/proposal", proposal(session, run, judged))


def start_query(
    session: Session,
    run: Run,
    work: Callable[["Engine", Host], Awaitable[Outcome]],
    report: Callable[[Outcome], None],
    *,
    is_quiet: bool = False,
) -> None:
    """A run that proposes no change, and so is forgotten when it ends."""
    reporter, snapshot = Reporter(session, run), session.buffers.documents(run.uri)

    async def job() -> Outcome:
        if not is_quiet:
            reporter.emit(Progress("Starting"))
        return await work(await session.settings.engine(), EditorHost(reporter, lambda: snapshot))

    def finish(outcome: Outcome) -> None:
        session.forget(run)
        if outcome.status != "cancelled":
            report(outcome)

    _start_job(session, run, "Starting", reporter, job(), finish)


def start_keeping_test(session: Session, earlier: Run) -> Run:
    outcome = earlier.outcome
    assert outcome is not None
    run = Run("Keep the counterexample as a test", earlier.uri, earlier.source)
    start_run(session, run, lambda engine, host: engine.keep_counterexample(outcome, host))
    return run


def start_applying(session: Session, run: Run, accepted: Outcome, force: bool) -> None:
    reporter = Reporter(session, run)
    _go_on(session, run, accepted, reporter, apply_change(session, run, accepted, reporter, force))


def start_choosing(session: Session, run: Run, label: str, apply: bool) -> None:
    """Put another idea of a refinement on offer, or apply it if it still passes."""
    reporter, offered = Reporter(session, run), run.outcome
    assert offered is not None

    async def job() -> Outcome:
        engine = await session.settings.engine()
        run.outcome = chosen = engine.choose_idea(offered, label)
        if apply:
            return await apply_change(session, run, chosen, reporter, force=False)
        return await bring_up_to_date(session, run, engine, chosen, reporter)

    _go_on(session, run, offered, reporter, job())


def _go_on(
    session: Session,
    run: Run,
    accepted: Outcome,
    reporter: Reporter,
    job: Coroutine[Any, Any, Outcome],
) -> None:
    """More work on a finished run, which keeps its change whatever comes of it."""

    def finish(outcome: Outcome) -> None:
        kept = run.outcome or accepted
        if outcome.status == "cancelled":
            outcome = kept
        elif not outcome.changes and session.editor.capabilities.proposals:
            # The change is as good as it was, so it stays on offer.
            session.editor.show(outcome.reason, types.MessageType.Error)
            outcome = kept
        elif not outcome.changes:
            outcome = replace(kept, status=outcome.status, reason=outcome.reason)
        _present(session, run, outcome)

    run.drop_question()
    run.stop_judging()
    _start_job(session, run, "Applying", reporter, job, finish)


def _start_job(
    session: Session,
    run: Run,
    activity: str,
    reporter: Reporter,
    work: Coroutine[Any, Any, Outcome],
    finish: Callable[[Outcome], None],
) -> None:
    """Two tasks, so that one is left to report even if the job is cancelled before it starts."""
    run.job = job = asyncio.create_task(work)
    run.activity = activity
    run.jobs_started += 1
    session.runs.put(run)

    async def supervise() -> None:
        try:
            outcome = await job
        except asyncio.CancelledError:
            outcome = Outcome("cancelled", "Cancelled.")
        except TechLeadError as error:
            outcome = Outcome("error", str(error), error=error)
        except Exception:
            log.exception("Run %s failed", run.id)
            outcome = Outcome("error", OUR_BUG)
        if session.is_stopping:
            return
        run.job = run.activity = None
        reporter.end()
        log.info("Run %s: %s%s", run.id, outcome.status, ", applied" if run.applied else "")
        show_settings_fault(session, outcome, run.uri)
        finish(outcome)
        if not run.ending.done():
            run.ending.set_result(outcome)
        if run.applied:
            run.settled.set()
        session.send_status()

    session.spawn(supervise())


def _present(session: Session, run: Run, outcome: Outcome) -> None:
    is_wanted = session.runs.find(run.id) is not None
    if is_wanted:
        session.runs.put(run)
        session.diagnostics.put(run.id, marked_texts(session, run, outcome))
    for old in session.runs.surplus():
        session.forget(old)
    if session.editor.capabilities.proposals:
        if is_wanted or run.applied or outcome.status == "cancelled":
            session.editor.notify("techlead/proposal", proposal(session, run, outcome))
    elif is_wanted and not run.applied and outcome.status != "cancelled":
        run.question = session.spawn(_consult(session, run, outcome))


async def _consult(session: Session, run: Run, outcome: Outcome) -> None:
    choice = await ask(session, run, outcome)
    run.question = None
    if isinstance(choice, OtherIdea):
        start_choosing(session, run, choice.label, apply=False)
    elif choice is Choice.DISCARD:
        session.forget(run)
    elif choice is Choice.KEEP_TEST:
        start_keeping_test(session, run)
    elif choice is not None and run.outcome is not None:
        start_applying(session, run, run.outcome, force=choice is Choice.APPLY_ANYWAY)
