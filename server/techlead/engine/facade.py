"""The facade that the command line and the language server call. Plain data in and out."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Collection
from dataclasses import replace
from functools import partial
from pathlib import Path

from techlead.agents.bugs import find_bugs
from techlead.agents.chat.ask import ask, edit_with_agent
from techlead.agents.check import check_changes
from techlead.agents.commands.understanding import understand
from techlead.agents.doctor import examine_set_up
from techlead.agents.edit.examine import as_it_is
from techlead.agents.edit.job import Job, prepare_job, with_failures
from techlead.agents.edit.snippet import place_snippet
from techlead.agents.fix import fix_failure
from techlead.agents.keep_test import propose_counterexample, propose_row, propose_test
from techlead.agents.model_trial import try_endpoint
from techlead.agents.proposal import with_deferred_checks
from techlead.agents.refine.code import choose_idea, refine_code
from techlead.agents.review import explain_finding, review, try_the_judge
from techlead.agents.revise import revise
from techlead.agents.tasks.accept import notice_undo
from techlead.agents.waive import waived
from techlead.agents.widening import edit_selection
from techlead.context import RunContext, Services
from techlead.core.actions import REFINE
from techlead.core.answer import AskRequest
from techlead.core.command import CommandStep, DoRequest, OpenRequest, ToolRequest
from techlead.core.differences import Row
from techlead.core.document import Document
from techlead.core.errors import InputError
from techlead.core.host import Host
from techlead.core.project import find_root, load_project
from techlead.core.proposal import Proposal
from techlead.core.request import CheckRequest, EditRequest, FixRequest
from techlead.core.results import (
    AgentResult,
    AnswerResult,
    ChangeResult,
    CommandResult,
    DoctorResult,
    ExplanationResult,
    LocationResult,
    ModelsResult,
    Result,
    ReviewResult,
    TasksResult,
)
from techlead.core.review import ReviewFinding, ReviewRequest
from techlead.core.tasks import TaskRequest
from techlead.core.user_settings import Role, UserSettings
from techlead.engine.accept import accept, accept_hunks, is_being_cancelled, refresh, take_back
from techlead.engine.command import CommandRun
from techlead.engine.granting import ask_and_grant
from techlead.engine.outside import OutsideAgents
from techlead.engine.runner import FindProject, Runner, of_file, of_folder
from techlead.guard.pipeline import warming_up
from techlead.llm.gateway import Gateway
from techlead.llm.imports import import_off_loop
from techlead.storage.conversations import Conversations
from techlead.tools.context import ToolContext
from techlead.tools.name_lookup import line_of
from techlead.workspace.applier import clear_leftovers, undo_last
from techlead.workspace.snapshot import Snapshot


class Engine:
    """All that Tech Lead can do. Its runs never raise: each ends in a result, even if cancelled."""

    def __init__(self, settings: UserSettings) -> None:
        clear_leftovers()
        self._services = Services(settings)
        self._runner = Runner(self._services)
        self.outside = OutsideAgents(self._runner)

    def configure(self, settings: UserSettings) -> None:
        """Use `settings` for the runs that start from now on."""
        self._services.configure(settings)

    def describe_model(self, role: Role = "writer") -> tuple[str, str]:
        """The model's name, and where code goes to reach it."""
        return self._services.models.describe(role)

    async def close(self) -> None:
        await self._services.close()

    # Making a proposal. Nothing is written.

    async def edit(self, request: EditRequest, host: Host, *, agent: bool = False) -> ChangeResult:
        """Propose a change to a selection, and to other files if it needs them.

        With `agent`, the agent makes it from the start.
        """
        return await self._on_selection(request, host, edit_with_agent if agent else edit_selection)

    async def fix(self, request: FixRequest, host: Host) -> ChangeResult:
        """Propose a change, to whichever files need it, after which a failure is gone."""
        return await self._propose(host, of_folder(request.folder), partial(fix_failure, request))

    async def refine(
        self, request: EditRequest, host: Host, ideas: int | None = None, fast: bool = False
    ) -> ChangeResult:
        """Propose the best of several checked ideas, improved by a critique."""
        count = self._services.settings.ideas if ideas is None else ideas
        return await self._on_selection(request, host, lambda job: refine_code(job, count, fast))

    async def place_snippet(
        self, request: EditRequest, code: str, host: Host, symbol: str = ""
    ) -> ChangeResult:
        """Propose a snippet from an answer as a change."""

        async def work(context: RunContext) -> ChangeResult:
            return ChangeResult.of(await place_snippet(request, code, context, symbol))

        return await self._propose(host, of_file(request.path), work)

    async def keep_counterexample(self, broken: ChangeResult, host: Host) -> ChangeResult:
        """Propose the counterexample of `broken` as a test."""
        example = broken.counterexample
        if example is None or not example.test:
            return ChangeResult.failed(
                InputError("That run has no counterexample that can be written as a test.")
            )

        async def work(context: RunContext) -> ChangeResult:
            return ChangeResult.of(await propose_counterexample(example, broken, context))

        return await self._propose(host, of_file(example.path), work)

    async def keep_row(self, shown: ChangeResult, row: Row, host: Host) -> ChangeResult:
        """Propose a row of the behavior diff as a test, with its change if that still waits."""

        async def work(context: RunContext) -> ChangeResult:
            return ChangeResult.of(await propose_row(row, shown, context))

        return await self._propose(host, of_folder(shown.root or row.path.parent), work)

    async def keep_reproduction(self, bug: ReviewFinding, host: Host) -> ChangeResult:
        """Propose the test that proves `bug`. It fails until that is fixed."""
        if (proof := bug.proof) is None:
            return ChangeResult.failed(InputError("That finding has no test to keep."))

        async def work(context: RunContext) -> ChangeResult:
            return ChangeResult.of(await propose_test(proof.test, bug.path, bug.line - 1, context))

        return await self._propose(host, of_file(bug.path), work)

    async def check(self, request: CheckRequest, host: Host) -> ChangeResult:
        """Run the guard on changes that are in the user's files already."""
        result = await self._propose(
            host, of_folder(request.folder), lambda context: check_changes(request, context)
        )
        return replace(result, check_request=request)

    # Going on from a proposal.

    async def revise(
        self, previous: ChangeResult, instruction: str, host: Host, wrong: Row | None = None
    ) -> ChangeResult:
        """Propose again, with a follow-up, or without the `wrong` row of its behavior diff."""
        if (proposal := previous.proposal) is None or not previous.can_be_revised:
            return ChangeResult.failed(
                InputError("That run has no answer to revise: run the action again.")
            )
        return await self._propose(
            host,
            of_folder(proposal.root),
            lambda context: revise(proposal, instruction, context, wrong),
        )

    async def choose_idea(self, result: ChangeResult, label: str, host: Host) -> ChangeResult:
        """A refinement with another of its ideas on offer. Raises InputError if it has no such."""
        chosen = choose_idea(result, label)
        return await refresh(self._runner, chosen, host) if chosen.can_be_applied else chosen

    async def grant(self, result: ChangeResult, host: Host) -> ChangeResult:
        """Ask the user for what the checks of `result` lacked. On a yes, grant it and recheck."""
        try:
            if result.grant is None or not await ask_and_grant(result.grant, host):
                return result
        except InputError as error:
            return ChangeResult.failed(error)
        if result.check_request:
            return await self.check(result.check_request, host)
        return await refresh(self._runner, result, host, recheck=True)

    async def finish_checks(self, result: ChangeResult, host: Host) -> ChangeResult:
        """`result` with its deferred warnings; or as it was, if they cannot be had."""
        if (proposal := result.proposal) is None or not result.has_deferred_checks:
            return result

        async def work(context: RunContext) -> ChangeResult:
            return ChangeResult.of(await with_deferred_checks(proposal, context))

        finished = await self._runner.in_project(ChangeResult, host, of_folder(proposal.root), work)
        if finished.status == "ok" and finished.proposal:
            result = result.holding(finished.proposal)
        return replace(result, usage=result.usage + finished.usage)

    async def accept(
        self, result: ChangeResult, host: Host, *, force: bool = False
    ) -> ChangeResult:
        """Move the change to the text as it is now, check it again if need be, and write it.

        The result says whether it was `applied`. `force` takes a change that was refused.
        """
        return await accept(self._runner, result, host, force)

    async def accept_hunks(
        self, result: ChangeResult, numbers: Collection[int], host: Host
    ) -> ChangeResult:
        """Like `accept`, for the hunks with these numbers. Raises InputError if it has no such."""
        return await accept_hunks(self._runner, result, numbers, host)

    async def take_back(self, applied: Proposal, host: Host) -> ChangeResult:
        """Undo a proposal that was written through `host`."""
        return await take_back(self._runner, applied, host)

    def undo(self, folder: Path) -> list[Path]:
        """Take back the last change written in the project of `folder`, and name its files."""
        root = find_root(folder.resolve())
        paths = undo_last(root)
        # The files are back whatever state the tasks are in, and listing those reports any fault.
        with contextlib.suppress(InputError):
            notice_undo(root, paths)
        return paths

    # Questions, tasks and commands.

    async def ask(self, request: AskRequest, host: Host) -> AgentResult:
        project = of_file(request.about[0]) if request.about else of_folder(request.folder)
        result = await self._runner.in_project(
            AnswerResult, host, project, lambda context: ask(request, context)
        )
        return await self._caught_up(result, host) if isinstance(result, ChangeResult) else result

    def conversations(self, folder: Path) -> Conversations:
        """Those of the project around `folder`. Its methods block, and raise InputError."""
        return Conversations(find_root(folder.resolve()))

    async def tasks(self, request: TaskRequest, host: Host) -> TasksResult:
        """Do something with the project's tasks. Accepting and undoing write to the files."""

        async def accept_task(change: ChangeResult) -> ChangeResult:
            accepted = await self.accept(change, host, force=request.force)
            if accepted.status == "cancelled" or (request.verb == "run" and is_being_cancelled()):
                raise asyncio.CancelledError
            return accepted

        async def work(context: RunContext) -> TasksResult:
            # Imported late: it brings numpy, which is slow to load.
            from techlead.agents.tasks.commands import run_task_command

            return await run_task_command(request, context, accept_task)

        cancelled = "Cancelled. What was finished or applied is kept."
        return await self._runner.in_project(
            TasksResult, host, of_folder(request.folder), work, cancelled
        )

    async def understand(
        self, request: DoRequest, release: asyncio.Event, host: Host
    ) -> CommandResult:
        """Turn speech or text into a command for `start_command`. `release` ends a recording."""
        return await self._runner.in_project(
            CommandResult,
            host,
            of_folder(request.folder),
            lambda context: understand(request, release, ToolContext(context)),
        )

    def start_command(self, understood: CommandResult) -> CommandRun:
        return CommandRun(understood, self._perform)

    # Rules and the set-up.

    async def review(self, request: ReviewRequest, host: Host) -> ReviewResult:
        """Hold existing code to the rules, or look for bugs. The host hears of each verdict."""
        if request.bugs:
            return await self._runner.in_project(
                ReviewResult, host, of_folder(request.folder), partial(find_bugs, request)
            )
        snapshot, python = Snapshot(host.buffers()), self._services.settings.python
        return await self._runner.run(
            ReviewResult, host, lambda gateway: review(request, snapshot, gateway, host, python)
        )

    async def explain_finding(self, finding: ReviewFinding, host: Host) -> ExplanationResult:
        snapshot = Snapshot(host.buffers())
        return await self._runner.run(
            ExplanationResult, host, lambda gateway: explain_finding(finding, snapshot, gateway)
        )

    def waive(self, document: Document, line: int, rule_id: str) -> str:
        """The text of `document`, with the rule ignored on that line."""
        return waived(document, line, rule_id)

    def check_settings(self, folder: Path) -> None:
        """Raise SettingsError if the settings of the project around `folder` have a fault."""
        load_project(folder)

    async def doctor(self, folder: Path, host: Host, *, judge: bool = False) -> DoctorResult:
        """Try each part of the set-up. `judge` also tries it on snippets with known verdicts."""

        async def work(gateway: Gateway) -> DoctorResult:
            result = await examine_set_up(folder, self._services, gateway)
            if not judge or result.error:
                return result
            return replace(result, checks=(*result.checks, await try_the_judge(gateway, host)))

        return await self._runner.run(DoctorResult, host, work)

    async def try_endpoint(self, settings: UserSettings, host: Host) -> ModelsResult:
        """List the models of the endpoint in `settings`, or try the one that they name."""
        gateway = self._services.models.open(host, settings)
        return await self._runner.run(
            ModelsResult, host, lambda _: try_endpoint(gateway, has_model=bool(settings.model))
        )

    async def _on_selection(
        self, request: EditRequest, host: Host, work: Callable[[Job], Awaitable[ChangeResult]]
    ) -> ChangeResult:
        async def with_job(context: RunContext) -> ChangeResult:
            job = await asyncio.to_thread(prepare_job, request, context)
            async with warming_up(as_it_is(job)):
                return await work(await with_failures(job))

        return await self._propose(host, of_file(request.path), with_job)

    async def _propose(
        self,
        host: Host,
        project: FindProject,
        work: Callable[[RunContext], Awaitable[ChangeResult]],
    ) -> ChangeResult:
        result = await self._runner.in_project(ChangeResult, host, project, work)
        return await self._caught_up(result, host)

    async def _caught_up(self, result: ChangeResult, host: Host) -> ChangeResult:
        """`result`, moved past whatever the user typed while it was being made."""
        if result.can_be_applied and host.current_buffers() != host.buffers():
            return await refresh(self._runner, result, host)
        return result

    async def _perform(self, step: CommandStep, host: Host) -> tuple[Result, list[CommandStep]]:
        """Run one step of a command. Returns its result, and any steps that it has queued."""
        result: Result
        match request := step.request:
            case EditRequest():
                run = self.refine if request.action is REFINE else self.edit
                result = await run(request, host)
            case CheckRequest():
                result = await self.check(request, host)
            case AskRequest():
                result = await self.ask(request, host)
            case ReviewRequest():
                result = await self.review(request, host)
            case TaskRequest():
                result = await self.tasks(request, host)
            case OpenRequest():
                result = LocationResult("ok", "")
                with contextlib.suppress(InputError):
                    document = Snapshot(host.buffers()).read(request.path)
                    result = LocationResult("ok", "", line=line_of(document, request.symbol))
            case ToolRequest():
                return await self._use_tools(request, host)
        return result, []

    async def _use_tools(
        self, request: ToolRequest, host: Host
    ) -> tuple[AgentResult, list[CommandStep]]:
        queued: list[CommandStep] = []

        async def work(context: RunContext) -> AgentResult:
            await import_off_loop("techlead.agents.commands.tool_requests")
            from techlead.agents.commands.tool_requests import run_tool_request

            result = await run_tool_request(request, tool_context := ToolContext(context))
            queued.extend(tool_context.steps)
            return result

        cancelled = "Cancelled. What you had approved may have run."
        result = await self._runner.in_project(
            AnswerResult, host, of_folder(request.folder), work, cancelled
        )
        return await self._caught_up(result, host) if isinstance(
            result, ChangeResult
        ) else result, queued
