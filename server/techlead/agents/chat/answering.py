"""Writing an answer from a dossier: once, with retries, or as a medium for Refine."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from techlead.agents.attempt import Attempt
from techlead.agents.chat.citations import find_citations
from techlead.agents.chat.context import AgentContext
from techlead.agents.edit.prompt import Turn
from techlead.agents.refine.candidates import Candidate
from techlead.agents.small_model.repetition import is_repeating
from techlead.core.answer import Answer
from techlead.core.errors import TechLeadError
from techlead.core.host import Progress
from techlead.core.outcome import CheckResult, Outcome
from techlead.core.user_settings import Role
from techlead.guard.answer import check_answer
from techlead.guard.pipeline import Evidence, stopped_at
from techlead.llm.messages import Reply
from techlead.llm.tokens import clipped
from techlead.prompts import render
from techlead.syntax.fences import without_reasoning
from techlead.tools.context import ToolContext

_SECONDS_BETWEEN_NEWS = 0.1
_TEMPERATURE_OF_A_RETRY = 0.6
_LONGEST_ADVICE_OF_A_SMALL_MODEL = 400


@dataclass(frozen=True)
class Answerer:
    advice: Answer
    """With no text yet."""
    agent_context: AgentContext
    context: ToolContext
    folder: Path
    has_original = False

    async def answer(self) -> Outcome:
        tries = self.context.project.settings.retries + 1
        attempt: Attempt | None = None
        number = 0
        while number < tries and (attempt is None or attempt.evidence.failure):
            again = f", attempt {number + 1} of {tries}" if number else ""
            self.context.host.emit(Progress(f"Answering{again}"))
            turns = (
                [Turn(attempt.answer, render("lead_retry", problems=attempt.problems))]
                if attempt
                else []
            )
            try:
                reply = await self.write(
                    "writer", turns, _TEMPERATURE_OF_A_RETRY if attempt else None
                )
            except TechLeadError as error:
                if attempt is None:
                    raise
                attempt = replace(attempt, evidence=replace(attempt.evidence, interruption=error))
                break
            attempt, number = await self.examine(reply), number + 1
        assert attempt is not None
        return self.conclude(Candidate("1", "idea", attempt), number)

    def so_far(self, text: str = "") -> Answer:
        steps, notes = self.agent_context.steps, dict.fromkeys(self.agent_context.notes)
        return replace(self.advice, text=text, steps=(*steps,), notes=(*notes,))

    @property
    def task(self) -> str:
        found = clipped(self.agent_context.findings, self.agent_context.window // 8)
        return "\n\n".join(
            filter(None, (self.agent_context.matches, self.agent_context.asked, found))
        )

    @property
    def sources(self) -> tuple[Path, ...]:
        return tuple(place.path for _, place in self.agent_context.leads)

    @property
    def checks_cost_calls(self) -> bool:
        return self.advice.mode != "free" and self.context.project.settings.checks.judge != "off"

    async def write(self, role: Role, turns: Sequence[Turn], temperature: float | None) -> Reply:
        task = "" if self.advice.mode == "free" else render("lead_answer")
        stream, limit = _Stream(self), self.agent_context.answer_tokens
        if task and (await self.context.gateway.profile(role)).is_small:
            limit = min(limit, _LONGEST_ADVICE_OF_A_SMALL_MODEL)
        try:
            reply = await self.context.gateway.chat(
                role,
                self.agent_context.messages(task, turns),
                max_tokens=limit,
                temperature=temperature,
                # Several ideas at once would write over each other.
                enough=stream.transcribe if role == "writer" else is_repeating,
            )
        finally:
            stream.flush()
        text = without_reasoning(reply.text).strip()
        return replace(reply, text=text, cut_off=reply.cut_off or is_repeating(reply.text))

    def fingerprint(self, reply: Reply) -> str:
        return " ".join(reply.text.split())

    async def examine(self, reply: Reply) -> Attempt:
        context = self.context
        if self.advice.mode != "free":
            evidence = await check_answer(
                reply,
                self.advice.question,
                context.project,
                self.folder,
                self.sources,
                context.snapshot.buffers,
                context.rig,
                context.gateway,
                context.host,
            )
        elif reply.text:
            evidence = Evidence(stopped_at([], "Free conversation is not checked."))
        else:
            evidence = Evidence((CheckResult("shape", "failed", "The answer is empty."),))
        return Attempt(reply, None, evidence)

    def show(self, attempt: Attempt) -> str:
        return attempt.reply.text

    async def agreement(self, attempts: Sequence[Attempt]) -> None:
        """Prose cannot be run."""

    def conclude(self, candidate: Candidate, attempts: int) -> Outcome:
        reply, evidence = candidate.attempt.reply, candidate.attempt.evidence
        status, reason = evidence.verdict(())
        if status == "ok" and self.advice.mode == "free":
            reason = "Free conversation: nothing was checked."
        citations, invented = find_citations(reply.text, self.agent_context, self.context)
        advice = replace(self.so_far(reply.text), citations=citations)
        notes = [f"It cites {place}, which does not exist." for place in invented]
        notes += ["The answer was cut off at its length limit."] * (
            reply.cut_off and status == "ok"
        )
        return Outcome(
            status,
            reason,
            checks=evidence.checks,
            attempts=attempts,
            reply=reply.text,
            error=evidence.interruption if status == "error" else None,
            root=self.context.project.root,
            advice=replace(advice, notes=(*advice.notes, *notes)),
        )


class _Stream:
    """Tells the host of the text so far, a few times a second."""

    def __init__(self, answerer: Answerer) -> None:
        self._answerer = answerer
        self._text = ""
        self._timer: asyncio.TimerHandle | None = None

    def transcribe(self, text: str) -> bool:
        """For the gateway's `enough`."""
        self._text = text
        self._timer = self._timer or asyncio.get_running_loop().call_later(
            _SECONDS_BETWEEN_NEWS, self.flush
        )
        return is_repeating(text)

    def flush(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None
            self._answerer.context.host.emit(self._answerer.so_far(self._text))
