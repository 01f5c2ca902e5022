"""The facade that the command line and the language server call. Plain data in and out."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from pathlib import Path

from techlead.agents import change_set
from techlead.agents.chat.ask import ask, edit_with_agent, revise_change_set
from techlead.agents.check import check_changes
from techlead.agents.commands.understanding import understand
from techlead.agents.doctor import examine_set_up
from techlead.agents.edit import writer as edit
from techlead.agents.edit.job import prepare_job
from techlead.agents.edit.snippet import place_snippet
from techlead.agents.edit.warm_up import warming_checks
from techlead.agents.memory import remember_change
from techlead.agents.refine.code import choose_idea, refine_code
from techlead.agents.review import explain_remark, review, try_the_judge
from techlead.agents.tasks.accept import Apply, notice_undo, settle
from techlead.agents.waive import waived
from techlead.agents.workshop import Workshop
from techlead.core.actions import REFINE
from techlead.core.answer import AskRequest
from techlead.core.command import DoRequest, OpenRequest, Work
from techlead.core.document import Document
from techlead.core.errors import BudgetError, InputError, TechLeadError
from techlead.core.host import Host
from techlead.core.outcome import Outcome
from techlead.core.project import find_root, load_project
from techlead.core.request import CheckRequest, EditRequest
from techlead.core.review import Remark, ReviewRequest
from techlead.core.tasks import TaskRequest
from techlead.core.user_settings import Role, UserSettings
from techlead.llm.gateway import Gateway
from techlead.llm.imports import import_off_loop
from techlead.llm.models import Models
from techlead.storage.conversations import Conversations
from techlead.tools.context import ToolContext
from techlead.tools.name_lookup import line_of
from techlead.voice.text_to_speech import speak
from techlead.workspace.applier import apply_changes, clear_leftovers, undo_last
from techlead.workspace.snapshot import Snapshot

_log = logging.getLogger(__name__)


class Engine:
    """Runs never raise: each ends in an `Outcome`, also when its task is cancelled."""

    def __init__(self, settings: UserSettings) -> None:
        clear_leftovers()
        self._models = Models(settings)
        self._shop = Workshop(settings)
        self._rig = self._shop.rig

    def configure(self, settings: UserSettings) -> None:
        """Use `settings` for the runs that start from now on."""
        self._models.configure(settings)
        self._shop.configure(settings)

    def describe_model(self, role: Role = "writer") -> tuple[str, str]:
        """The model's name, and where code goes to reach it."""
        return self._models.describe(role)

    async def edit(self, request: EditRequest, host: Host, *, agent: bool = False) -> Outcome:
        """Propose a guarded change. Nothing is written. The `agent` may change other files too."""
        snapshot = Snapshot(host.buffers())

        async def work(gateway: Gateway) -> Outcome:
            job = await asyncio.to_thread(prepare_job, request, snapshot, self._shop)
            async with warming_checks(job):
                return await (edit_with_agent if agent else edit.propose)(job, gateway, host)

        return await self._run(work, host)

    async def judge_the_rest(self, outcome: Outcome, host: Host) -> Outcome:
        """`outcome` with the warnings that it awaits; or as it was, if they cannot be had."""
        if not (outcome.awaits_judge and isinstance(exchange := outcome.exchange, edit.Exchange)):
            return outcome
        judged = await self._run(lambda gateway: edit.finish_judging(exchange, gateway), host)
        kept = judged if judged.status == "ok" else replace(outcome, awaits_judge=False)
        return replace(kept, usage=outcome.usage + judged.usage, advice=outcome.advice)

    async def ask(self, request: AskRequest, host: Host) -> Outcome:
        """The outcome has `advice`, and `changes` too if the agent made some."""
        snapshot = Snapshot(host.buffers())
        return await self._run(
            lambda gateway: ask(request, snapshot, self._shop, gateway, host), host
        )

    async def place_snippet(self, request: EditRequest, code: str, host: Host) -> Outcome:
        """Propose a snippet from an answer as a guarded change."""
        snapshot = Snapshot(host.buffers())
        return await self._run(
            lambda gateway: place_snippet(request, code, snapshot, self._shop, gateway, host), host
        )

    async def understand(self, request: DoRequest, release: asyncio.Event, host: Host) -> Outcome:
        """The outcome's `command` says what to do. `release` ends a recording."""
        return await self._run(
            lambda gateway: understand(
                request, release, self._context(request.folder, gateway, host)
            ),
            host,
        )

    async def perform(self, work: Work, host: Host) -> Outcome:
        """One of a command's deeds. An errand's outcome may have a `command` with more."""
        match work:
            case EditRequest():
                return await (self.refine if work.action is REFINE else self.edit)(work, host)
            case CheckRequest():
                return await self.check(work, host)
            case AskRequest():
                return await self.ask(work, host)

        async def tool_request(gateway: Gateway) -> Outcome:
            await import_off_loop("techlead.agents.commands.tool_requests")
            from techlead.agents.commands.tool_requests import run_tool_request

            return await run_tool_request(work, self._context(work.folder, gateway, host))

        return await self._run(tool_request, host, "Cancelled. What you had approved may have run.")

    def line_of(self, visit: OpenRequest, buffers: Mapping[Path, Document]) -> int:
        """Counted from 0. Ask when the visit is due, since earlier deeds move things."""
        with contextlib.suppress(InputError):
            return line_of(Snapshot(buffers).read(visit.path), visit.symbol)
        return 0

    async def speak(self, outcome: Outcome, host: Host) -> Outcome:
        """Say it in short. Having no voice is only worth a notice."""
        await speak(outcome, host)
        return outcome

    def conversations(self, folder: Path) -> Conversations:
        """Those of the project around `folder`. Its methods block, and raise InputError."""
        return Conversations(find_root(folder.resolve()))

    async def tasks(self, order: TaskRequest, host: Host, apply: Apply) -> Outcome:
        """Do something with the project's tasks. `apply` is used only if auto-apply is on.

        Accepting and undoing end in a change: apply it, and then call `remember`.
        """

        async def work(gateway: Gateway) -> Outcome:
            from techlead.agents.tasks.commands import (
                run_task_command,  # It brings numpy, which is slow to load.
            )

            return await run_task_command(order, self._shop, gateway, host, apply)

        return await self._run(work, host, "Cancelled. What was finished or applied is kept.")

    async def refine(
        self, request: EditRequest, host: Host, ideas: int | None = None, fast: bool = False
    ) -> Outcome:
        """Propose the best of several guarded ideas, improved by a critique."""
        snapshot = Snapshot(host.buffers())
        count = self._shop.settings.ideas if ideas is None else ideas

        async def work(gateway: Gateway) -> Outcome:
            job = await asyncio.to_thread(prepare_job, request, snapshot, self._shop)
            async with warming_checks(job):
                return await refine_code(job, count, fast, gateway, host)

        return await self._run(work, host)

    def choose_idea(self, outcome: Outcome, label: str) -> Outcome:
        """A refinement's outcome with another of its ideas. Refresh it before applying it."""
        return choose_idea(outcome, label)

    async def check(self, request: CheckRequest, host: Host) -> Outcome:
        """Run the guard on changes that are in the user's files already."""
        snapshot = Snapshot(host.buffers())
        return await self._run(
            lambda gateway: check_changes(request, snapshot, self._rig, gateway, host), host
        )

    async def review(self, request: ReviewRequest, host: Host) -> Outcome:
        """Hold existing code to the rules. The host hears of each unit as its verdict comes."""
        snapshot, python = Snapshot(host.buffers()), self._rig.python
        return await self._run(
            lambda gateway: review(request, snapshot, gateway, host, python), host
        )

    async def explain_remark(self, remark: Remark, host: Host) -> Outcome:
        """The `reply` is Markdown: the rule, why the line breaks it, and how to mend it."""
        snapshot = Snapshot(host.buffers())
        return await self._run(lambda gateway: explain_remark(remark, snapshot, gateway), host)

    def waive(self, document: Document, line: int, rule_id: str) -> str:
        """The text of `document`, with the rule ignored on that line."""
        return waived(document, line, rule_id)

    def check_settings(self, folder: Path) -> None:
        """Raise SettingsError if the settings of the project around `folder` have a fault."""
        load_project(folder)

    async def keep_counterexample(self, outcome: Outcome, host: Host) -> Outcome:
        """Propose the counterexample of `outcome` as a test."""
        snapshot = Snapshot(host.buffers())
        return await self._run(
            lambda gateway: edit.keep_counterexample(outcome, snapshot, self._shop, gateway, host),
            host,
        )

    async def revise(self, previous: Outcome, instruction: str, host: Host) -> Outcome:
        """Propose again, with the exchange so far and a follow-up."""
        snapshot = Snapshot(host.buffers())

        async def work(gateway: Gateway) -> Outcome:
            if (
                isinstance(earlier := previous.exchange, change_set.ChangeSet)
                and not earlier.settles
            ):
                return await revise_change_set(
                    earlier, instruction, snapshot, self._shop, gateway, host
                )
            if not isinstance(previous.exchange, edit.Exchange):
                raise InputError("That run has no answer to revise: run the action again.")
            return await edit.revise(previous.exchange, instruction, snapshot, gateway, host)

        return await self._run(work, host)

    async def refresh(self, outcome: Outcome, host: Host) -> Outcome:
        """Bring `outcome` up to date with the text as it is now; call this before applying it.

        After typing elsewhere, the change is moved and checked again. After typing inside it,
        `error` is a ConflictError, and the old change stays for reading.
        """
        exchange, snapshot = outcome.exchange, Snapshot(host.buffers())
        if not isinstance(exchange, edit.Exchange | change_set.ChangeSet) or not outcome.changes:
            return outcome

        async def work(gateway: Gateway) -> Outcome:
            if isinstance(exchange, change_set.ChangeSet):
                return await change_set.rebase(
                    outcome, exchange, snapshot, self._rig, gateway, host
                )
            return await edit.rebase(outcome, exchange, snapshot, gateway, host)

        fresh = await self._run(work, host)
        if outcome.refinement and fresh.checks == outcome.checks:
            fresh = replace(fresh, reason=outcome.reason)
        usage = fresh.usage + outcome.usage
        return replace(fresh, usage=usage, refinement=outcome.refinement, advice=outcome.advice)

    async def apply(self, outcome: Outcome, force: bool = False) -> None:
        """Write a change to disk. `force` takes one that the guard refused."""
        allowed = outcome.status == "ok" or (force and outcome.status == "refused")
        if not allowed or outcome.in_place or not outcome.changes or outcome.root is None:
            raise InputError("That run has no change that may be applied: run the action again.")
        apply_changes(outcome.changes, outcome.root)

    async def remember(self, applied: Outcome) -> None:
        """Tell the project's tasks, or else its conversation, of a change that was applied."""
        match applied.exchange:
            case change_set.ChangeSet(settles=change_set.Settlement()):
                await asyncio.to_thread(settle, applied)
            case edit.Exchange(job=job) if job.by_model:
                request = f"{job.intent.request} ({' '.join(job.target.names) or 'a selection'})"
                await asyncio.to_thread(remember_change, request, applied, job.project)
            case change_set.ChangeSet(request=request, project=project):
                await asyncio.to_thread(remember_change, request, applied, project)

    def undo(self, folder: Path) -> list[Path]:
        """Take back the last change written in the project of `folder`; name its files."""
        root = find_root(folder.resolve())
        paths = undo_last(root)
        # The files are back whatever state the tasks are in, and listing those reports any fault.
        with contextlib.suppress(InputError):
            notice_undo(root, paths)
        return paths

    async def doctor(self, folder: Path, host: Host, *, judge: bool = False) -> Outcome:
        """Try each part of the set-up. The results are the outcome's `checks`.

        With `judge`, the judge is also tried on snippets whose verdicts are known.
        """

        async def work(gateway: Gateway) -> Outcome:
            outcome = await examine_set_up(folder, self._models, self._rig, gateway)
            if not judge or outcome.error:
                return outcome
            return replace(outcome, checks=(*outcome.checks, await try_the_judge(gateway, host)))

        return await self._run(work, host)

    async def close(self) -> None:
        await asyncio.gather(self._models.close(), self._shop.close())

    def _context(self, folder: Path, gateway: Gateway, host: Host) -> ToolContext:
        project = load_project(folder.resolve())
        return self._shop.context(project, Snapshot(host.buffers()), gateway, host)

    async def _run(
        self,
        work: Callable[[Gateway], Awaitable[Outcome]],
        host: Host,
        if_cancelled: str = "Cancelled. Nothing was changed.",
    ) -> Outcome:
        gateway = self._models.open(host)
        try:
            outcome = await work(gateway)
        except asyncio.CancelledError:
            if task := asyncio.current_task():
                task.uncancel()
            outcome = Outcome("cancelled", if_cancelled)
        except BudgetError as error:
            outcome = Outcome("refused", str(error))
        except TechLeadError as error:
            outcome = Outcome("error", str(error), error=error)
        except Exception as error:
            _log.exception("A run failed")
            reason = (
                f"Tech Lead has a bug ({type(error).__name__}): please report it, with the log."
            )
            outcome = Outcome("error", reason, error=TechLeadError(reason))
        return replace(outcome, usage=gateway.usage)
