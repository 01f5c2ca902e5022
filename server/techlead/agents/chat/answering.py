"""Writing an answer from what the agent has found: with retries, or as candidates for Refine."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from techlead.agents.attempt import Attempt
from techlead.agents.chat.citations import find_citations
from techlead.agents.chat.context import AgentContext
from techlead.agents.refine.candidates import Candidate
from techlead.agents.retry import retry_until_passed
from techlead.agents.small_model.repetition import is_repeating
from techlead.core.answer import Answer
from techlead.core.evidence import CheckResult, Evidence
from techlead.core.proposal import Turn
from techlead.core.results import AnswerResult
from techlead.core.user_settings import Role
from techlead.guard.answer import check_answer
from techlead.guard.pipeline import skipping_the_rest
from techlead.llm.messages import Reply
from techlead.llm.tokens import clipped
from techlead.prompts import render
from techlead.syntax.fences import without_reasoning
from techlead.tools.context import ToolContext

_SECONDS_BETWEEN_UPDATES = 0.1
_TEMPERATURE_OF_A_RETRY = 0.6


@dataclass(frozen=True)
class Answerer:
    """Writes and checks the answer to one question."""

    answer: Answer
    """The answer to fill in, which has no text yet."""
    agent_context: AgentContext
    context: ToolContext
    folder: Path
    has_original = False

    async def run(self) -> AnswerResult:
        async def first() -> Attempt:
            return await self.examine(await self.write("writer", [], None))

        async def try_again(failed: Attempt) -> Attempt:
            turn = Turn(failed.answer, render("agent_retry", problems=failed.problems))
            return await self.examine(await self.write("writer", [turn], _TEMPERATURE_OF_A_RETRY))

        attempt = await retry_until_passed(first, try_again, self.context.run, "Answering")
        return self.conclude(Candidate("1", "idea", attempt), attempt.number)

    def so_far(self, text: str = "") -> Answer:
        steps, notes = self.agent_context.steps, dict.fromkeys(self.agent_context.notes)
        return replace(self.answer, text=text, steps=(*steps,), notes=(*notes,))

    @property
    def task(self) -> str:
        found = clipped(self.agent_context.findings, self.agent_context.window // 8)
        return "\n\n".join(
            filter(None, (self.agent_context.matches, self.agent_context.asked, found))
        )

    @property
    def sources(self) -> tuple[Path, ...]:
        return tuple(place.path for _, place in self.agent_context.shown_definitions)

    @property
    def calls_a_check(self) -> int:
        return int(self.answer.mode != "free" and self.context.project.mode_of("judge") != "off")

    async def write(self, role: Role, turns: Sequence[Turn], temperature: float | None) -> Reply:
        task = "" if self.answer.mode == "free" else render("agent_answer")
        stream, limit = _Stream(self), self.agent_context.answer_tokens
        if task:
            limit = min(limit, (await self.context.gateway.profile(role)).advice_tokens)
        try:
            reply = await self.context.gateway.chat(
                role,
                self.agent_context.messages(task, turns),
                max_tokens=limit,
                temperature=temperature,
                # Several ideas at once would write over each other.
                enough=stream.update if role == "writer" else is_repeating,
            )
        finally:
            stream.flush()
        text = without_reasoning(reply.text).strip()
        return replace(reply, text=text, cut_off=reply.cut_off or is_repeating(reply.text))

    def fingerprint(self, reply: Reply) -> str:
        return " ".join(reply.text.split())

    async def examine(self, reply: Reply) -> Attempt:
        context = self.context
        if self.answer.mode != "free":
            evidence = await check_answer(
                reply, self.answer.question, self.folder, self.sources, context.run
            )
        elif reply.text:
            evidence = skipping_the_rest([], "Free conversation is not checked.")
        else:
            evidence = Evidence((CheckResult("shape", "failed", "The answer is empty."),))
        return Attempt(reply, (), evidence)

    def show(self, attempt: Attempt) -> str:
        return attempt.reply.text

    async def agreement(self, attempts: Sequence[Attempt]) -> None:
        """Return None, since prose cannot be run and compared."""

    def conclude(self, candidate: Candidate, attempts: int) -> AnswerResult:
        reply, evidence = candidate.attempt.reply, candidate.attempt.evidence
        status, reason = evidence.verdict(())
        if status == "ok" and self.answer.mode == "free":
            reason = "Free conversation: nothing was checked."
        citations, invented = find_citations(reply.text, self.agent_context, self.context)
        answer = replace(self.so_far(reply.text), citations=citations)
        notes = [f"It cites {place}, which does not exist." for place in invented]
        if reply.cut_off and status == "ok":
            notes.append("The answer was cut off at its length limit.")
        return AnswerResult(
            status,
            reason,
            error=evidence.error,
            root=self.context.project.root,
            answer=replace(answer, notes=(*answer.notes, *notes)),
            reply=reply.text,
            checks=evidence.checks,
            attempts=attempts,
        )


class _Stream:
    """Sends the host the text so far, a few times a second."""

    def __init__(self, answerer: Answerer) -> None:
        self._answerer = answerer
        self._text = ""
        self._timer: asyncio.TimerHandle | None = None

    def update(self, text: str) -> bool:
        """Take the text so far, and return whether to stop because the model repeats itself."""
        self._text = text
        self._timer = self._timer or asyncio.get_running_loop().call_later(
            _SECONDS_BETWEEN_UPDATES, self.flush
        )
        return is_repeating(text)

    def flush(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None
            self._answerer.context.host.emit(self._answerer.so_far(self._text))
