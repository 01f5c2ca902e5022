"""The life of a run: work, show the result, and apply it when the user says so."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from techlead.core.errors import TechLeadError
from techlead.core.host import Host, Progress
from techlead.core.results import ChangeResult, Result
from techlead.lsp.answers import send_answer
from techlead.lsp.editor import OUR_BUG
from techlead.lsp.freshness import as_of_now, follow_typing
from techlead.lsp.host import EditorHost
from techlead.lsp.proposal import marked_texts, proposal
from techlead.lsp.question import Choice, OtherIdea, ask
from techlead.lsp.runs import Run
from techlead.lsp.session import Session
from techlead.lsp.settings_faults import show_settings_fault

if TYPE_CHECKING:
    from techlead.engine import Engine

log = logging.getLogger(__name__)
Kind = TypeVar("Kind", bound=Result)
Work = Callable[["Engine", Host], Awaitable[Result]]


def start_run(session: Session, run: Run, work: Work) -> None:
    """Start a run that may end in an answer or a proposal."""
    host = EditorHost(session, run)
    run.seen = dict(host.buffers())

    def finish(ended: Result) -> None:
        send_answer(session, run, ended)
        result = ChangeResult.ending_as(ended)
        run.result = result.as_last_checked
        if run.is_a_question and not result.changes:
            session.forget(run)
            return
        present(session, run, result)
        if result.has_deferred_checks:
            run.finishing_checks = session.spawn(_finish_checks(session, run, result, host))

    _start_job(session, run, "Starting", host, work, finish, is_quiet=False)


def start_query(
    session: Session,
    run: Run,
    kind: type[Kind],
    work: Work,
    report: Callable[[Kind], None],
    *,
    is_quiet: bool = False,
) -> None:
    """Start a run that proposes no change, and so is forgotten when it ends."""
    host = EditorHost(session, run)

    def finish(result: Result) -> None:
        session.forget(run)
        if result.status != "cancelled":
            report(kind.ending_as(result))

    _start_job(session, run, "Starting", host, work, finish, is_quiet=is_quiet)


def start_keeping_test(session: Session, earlier: Run) -> Run:
    broken = earlier.result
    assert broken is not None
    run = Run("Keep the counterexample as a test", earlier.uri, earlier.source)
    start_run(session, run, lambda engine, host: engine.keep_counterexample(broken, host))
    return run


def start_applying(session: Session, run: Run, offer: ChangeResult, force: bool) -> None:
    async def work(engine: "Engine", host: Host) -> ChangeResult:
        return await engine.accept(await as_of_now(session, run, offer), host, force=force)

    _continue_run(session, run, offer, work)


def start_applying_hunks(session: Session, run: Run, offer: ChangeResult, hunks: list[int]) -> None:
    async def work(engine: "Engine", host: Host) -> ChangeResult:
        return await engine.accept_hunks(await as_of_now(session, run, offer), hunks, host)

    _continue_run(session, run, offer, work)


def start_granting(session: Session, run: Run, shown: ChangeResult) -> None:
    """Ask for the grant that the checks of `shown` need, and check again if it is given."""
    _continue_run(
        session, run, shown, lambda engine, host: engine.grant(shown, host), is_granting=True
    )


def start_choosing(session: Session, run: Run, label: str, apply: bool) -> None:
    """Put another idea of a refinement on offer, or apply it if it still passes."""
    offer = run.result
    assert offer is not None

    async def work(engine: "Engine", host: Host) -> ChangeResult:
        chosen = await as_of_now(session, run, await engine.choose_idea(offer, label, host))
        return await engine.accept(chosen, host) if apply else chosen

    _continue_run(session, run, offer, work)


async def _finish_checks(session: Session, run: Run, shown: ChangeResult, host: Host) -> None:
    """Get the deferred warnings while the user reads the diff. Their decision ends this."""
    finished = await (await session.settings.engine()).finish_checks(shown, host)
    if run.finishing_checks is asyncio.current_task() and run.result is shown:
        run.result = finished
        session.keeper.update(run, session.buffers.documents(run.uri))
        session.diagnostics.put(run.id, marked_texts(session, run, finished))
        if session.editor.capabilities.proposals:
            session.editor.notify(
                "techlead/proposal", proposal(session, run, finished.as_if(run.freshness))
            )


def _continue_run(
    session: Session, run: Run, offer: ChangeResult, work: Work, *, is_granting: bool = False
) -> None:
    """Start more work on a finished run, which keeps its change whatever comes of it."""
    host, started = EditorHost(session, run), time.time()

    def finish(ended: Result) -> None:
        result = ChangeResult.ending_as(ended)
        if result.checks and result.checks is not offer.checks:
            run.seen, run.checked_at = dict(host.buffers()), started
        if result.can_be_applied or result.is_stale or result.in_place:
            run.result = result.as_last_checked
            present(session, run, result)
            if is_granting and result.has_deferred_checks:
                run.finishing_checks = session.spawn(_finish_checks(session, run, result, host))
            return
        # It was cancelled, or could not be written: the change is as good as it was.
        run.result = shown = result.holding(result.proposal) if result.proposal else offer
        if result.status == "error" and session.editor.capabilities.proposals:
            session.editor.show_failure(result)
        elif result.status == "error":
            shown = replace(shown, status=result.status, reason=result.reason)
        present(session, run, shown)

    run.drop_question()
    run.stop_checking()
    run.is_granting = is_granting
    activity = "Checking again" if is_granting else "Applying"
    _start_job(session, run, activity, host, work, finish, is_quiet=True)


def _start_job(
    session: Session,
    run: Run,
    activity: str,
    host: EditorHost,
    work: Work,
    finish: Callable[[Result], None],
    *,
    is_quiet: bool,
) -> None:
    """Run `work`, and pass its result to `finish`.

    It takes two tasks, so that one is left to report even if the job is cancelled before it starts.
    """

    async def with_engine() -> Result:
        if not is_quiet:
            host.emit(Progress(activity))
        return await work(await session.settings.engine(), host)

    run.job = job = asyncio.create_task(with_engine())
    run.activity = activity
    run.jobs_started += 1
    session.runs.put(run)

    async def supervise() -> None:
        try:
            result = await job
        except asyncio.CancelledError:
            result = Result("cancelled", "Cancelled.")
        except TechLeadError as error:
            result = Result.failed(error)
        except Exception:
            log.exception("Run %s failed", run.id)
            result = Result("error", OUR_BUG)
        if session.is_stopping:
            return
        run.job = run.activity = None
        run.checks = {}
        host.reporter.end()
        show_settings_fault(session, result, run.uri)
        finish(result)
        log.info("Run %s: %s%s", run.id, result.status, ", applied" if run.applied else "")
        if not run.first_result.done():
            run.first_result.set_result(result)
        if run.applied:
            run.decided.set()
        session.send_status()

    session.spawn(supervise())


def present(session: Session, run: Run, result: ChangeResult) -> None:
    """Show `result`, and keep the run's change for as long as it waits."""
    is_outdated = result.proposal is not None and result.proposal.is_outdated
    run.freshness = "conflict" if result.is_conflict else "outdated" if is_outdated else "current"
    is_wanted = session.runs.find(run.id) is not None
    if is_wanted:
        session.runs.put(run)
        session.keeper.update(run, session.buffers.documents(run.uri))
        session.diagnostics.put(run.id, marked_texts(session, run, result))
        follow_typing(session)
    for old in session.runs.surplus():
        session.forget(old)
    if session.editor.capabilities.proposals:
        if is_wanted or run.applied or result.status == "cancelled":
            session.editor.notify("techlead/proposal", proposal(session, run, result))
    elif is_wanted and not run.applied and result.status != "cancelled":
        run.question = session.spawn(_ask_user(session, run, result))


async def _ask_user(session: Session, run: Run, result: ChangeResult) -> None:
    choice = await ask(session, run, result)
    run.question = None
    if isinstance(choice, OtherIdea):
        start_choosing(session, run, choice.label, apply=False)
    elif choice is Choice.DISCARD:
        session.forget(run)
    elif choice is Choice.KEEP_TEST:
        start_keeping_test(session, run)
    elif choice is not None and run.result is not None:
        start_applying(session, run, run.result, force=choice is Choice.APPLY_ANYWAY)
