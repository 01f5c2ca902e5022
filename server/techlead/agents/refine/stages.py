"""The three stages of Refine, for code or prose: ideas, a critique, and a resolution."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from techlead.agents.attempt import Attempt
from techlead.agents.refine.candidates import Candidate, CandidateSource
from techlead.agents.refine.critique import ORIGINAL, criticize
from techlead.agents.refine.ranking import Groups, best_of, closeness, outranks
from techlead.agents.retry import retry_until_passed
from techlead.context import RunContext
from techlead.core.errors import BudgetError, ModelError, TechLeadError
from techlead.core.host import Progress
from techlead.core.proposal import Turn
from techlead.core.refinement import Idea, Origin, Refinement, Stage
from techlead.core.results import AgentResult, ChangeResult
from techlead.core.user_settings import Role
from techlead.core.wording import counted
from techlead.llm.messages import Reply, UnreadableReplyError
from techlead.prompts import render

_RESOLUTION = "resolution"
_TEMPERATURE_AFTER_A_REPEAT = 1.1
"""The temperature to use once the same wrong answer has come twice."""


@dataclass(frozen=True)
class Plan:
    ideas: int
    fast: bool = False
    last_try: bool = False
    """If nothing passed, spend the resolution's call on one more idea, which then needs none."""


@dataclass(frozen=True)
class _Draw:
    origin: Origin = "idea"
    role: Role = "ideator"
    turns: tuple[Turn, ...] = ()
    temperature: float | None = None


class Refiner:
    """Runs the three stages for one request."""

    def __init__(self, source: CandidateSource, plan: Plan, context: RunContext) -> None:
        self._source, self._plan, self._context = source, plan, context
        self._gateway, self._host = context.gateway, context.host
        self._stage: Stage = "ideas"
        self._candidates: list[Candidate] = []
        self._checking: dict[str, asyncio.Task[Candidate]] = {}
        self._attempts = 0
        self._errors: list[TechLeadError] = []
        self._notes: list[str] = []
        self._groups = Groups()
        self._favorite: str | None = None

    async def run(self) -> AgentResult:
        try:
            return await self._run()
        finally:
            await _stop(list(self._checking.values()))

    async def _run(self) -> AgentResult:
        await retry_until_passed(self._first_round, self._another_round, self._context)
        passing = self._passing()
        if not passing:
            return await self._last_try() or self._without_a_winner()
        if self._plan.fast and (first := next(filter(_fixes_tests, passing), None)):
            return self._won(first, "it is the first that makes the failing tests pass")

        self._enter("critique", "Comparing the ideas")
        await self._compare(passing)
        favorite = self._favorite = await self._critique(passing)
        best, why = best_of(passing, self._groups, favorite)
        if favorite == ORIGINAL and not best.tally.mended:
            reason = "The critic prefers the original, so nothing was changed."
            unchanged = ChangeResult.ending_as(self._result(best)).without_changes()
            return self._end(replace(unchanged, status="unchanged", reason=reason), None, reason)
        if favorite is None:
            return self._won(best, why)
        if favorite != best.label:
            named = "the original" if favorite == ORIGINAL else f"idea {favorite}"
            why += f", although the critic preferred {named}"
        return await self._resolve(best, why, passing)

    async def _first_round(self) -> Attempt:
        count = self._plan.ideas
        self._enter("ideas", f"Drawing {counted(count, 'idea')}")
        await self._draw_all([_Draw(temperature=0), *[_Draw()] * (count - 1)])
        if not self._candidates:
            raise self._errors[0]
        return self._leader().attempt

    async def _another_round(self, closest: Attempt) -> Attempt | None:
        """Repair the idea that came closest, and draw more."""
        if any(isinstance(error, BudgetError) for error in self._errors):
            return None
        if any(not candidate.attempt.evidence.objection for candidate in self._passing()):
            return None
        self._host.emit(
            Progress(f"None passed: repairing {self._leader().title}, and drawing more")
        )
        imitates = (await self._gateway.profile("ideator")).imitates
        turn = closest.afresh if imitates and closest.needs_another_approach else closest.correction
        is_repeating = any(candidate.votes > 1 for candidate in self._failing())
        temperature = _TEMPERATURE_AFTER_A_REPEAT if is_repeating else None
        fresh = [_Draw(temperature=temperature)] * max(1, self._plan.ideas // 2)
        await self._draw_all([_Draw("repair", turns=(turn,), temperature=temperature), *fresh])
        return self._leader().attempt

    def _leader(self) -> Candidate:
        """An idea that passed, or else the one that came closest."""
        return max(reversed(self._passing() or self._failing() or self._candidates), key=closeness)

    def _failing(self) -> list[Candidate]:
        return [candidate for candidate in self._candidates if candidate.attempt.evidence.failure]

    async def _last_try(self) -> AgentResult | None:
        if self._plan.last_try and not self._errors:
            self._host.emit(Progress("None passed: drawing one last idea"))
            await self._draw(_Draw())
        passing = self._passing()
        return self._won(*best_of(passing, self._groups, None)) if passing else None

    async def _draw_all(self, draws: Sequence[_Draw]) -> None:
        tasks = [asyncio.create_task(self._draw(draw)) for draw in draws]
        try:
            for finished in asyncio.as_completed(tasks):
                candidate = await finished
                if (
                    self._plan.fast
                    and candidate in self._passing()
                    and candidate
                    and _fixes_tests(candidate)
                ):
                    return
        finally:
            await _stop(tasks)

    async def _draw(self, draw: _Draw) -> Candidate | None:
        try:
            reply = await self._source.write(draw.role, draw.turns, draw.temperature)
        except (ModelError, BudgetError) as error:
            self._note(
                f"{'The resolution' if draw.role == 'resolver' else 'An idea'} failed", error
            )
            return None
        self._attempts += 1
        key = self._source.fingerprint(reply)
        if key in self._checking and self._comments_may_matter(
            await asyncio.shield(self._checking[key]), reply
        ):
            key += reply.text
        if key in self._checking:
            candidate = await asyncio.shield(self._checking[key])
            candidate.votes += draw.origin != "resolution"
        else:
            label = _RESOLUTION if draw.origin == "resolution" else str(len(self._checking) + 1)

            async def check() -> Candidate:
                self._candidates.append(
                    new := Candidate(label, draw.origin, await self._source.examine(reply))
                )
                return new

            self._checking[key] = asyncio.create_task(check())
            candidate = await asyncio.shield(self._checking[key])
            if cause := candidate.attempt.evidence.interruption:
                self._note(f"Checking {candidate.title} was cut short", cause.error)
        self._host.emit(self._report())
        return candidate

    def _comments_may_matter(self, duplicate: Candidate, reply: Reply) -> bool:
        """Whether `reply` needs its own check although it has the same tree as `duplicate`.

        With other comments it may be complete, or a change, where the duplicate is not.
        """
        is_unchanged = self._result(duplicate).status == "unchanged"
        is_in_doubt = is_unchanged or duplicate.attempt.evidence.checks[0].status == "failed"
        return is_in_doubt and duplicate.attempt.reply != reply

    async def _compare(self, candidates: Sequence[Candidate]) -> None:
        """Group them by what they do. If they cannot be run, what was known before stays."""
        attempts = [candidate.attempt for candidate in candidates]
        if len(attempts) > 1 and (agreement := await self._source.agreement(attempts)):
            self._groups = Groups.of(candidates, agreement)

    async def _critique(self, passing: Sequence[Candidate]) -> str | None:
        self._host.emit(Progress("Criticizing"))
        first, _ = best_of(passing, self._groups, None)
        ranked = sorted(
            self._candidates,
            key=lambda candidate: (candidate is not first, candidate not in passing),
        )
        placed = [
            candidate
            for candidate in ranked
            if candidate in passing or candidate.attempt.change is not None
        ]
        try:
            return await criticize(self._source, placed, passing, self._gateway)
        except UnreadableReplyError as error:
            self._notes.append(f"The critique could not be read ({error}).")
        except (ModelError, BudgetError) as error:
            self._note("The critique failed", error)
        return None

    async def _resolve(self, best: Candidate, why: str, passing: list[Candidate]) -> AgentResult:
        self._enter("resolution", f"Improving {best.title}")
        points = [f"- `{quote.strip()}`: {point}" for quote, point in best.points]
        points += [
            f"- {finding.message}"
            for check in best.attempt.evidence.checks
            for finding in check.findings
        ]
        feedback = (
            "What was found in it:\n" + "\n".join(points) if points else "No flaw was found in it."
        )
        turn = Turn(best.attempt.answer, render("resolve", points=feedback))
        resolution = await self._draw(_Draw("resolution", "resolver", (turn,)))
        if resolution is None or resolution is best:
            return self._won(best, why, "The resolution left it as it was." if resolution else "")
        if resolution not in self._passing():
            return self._won(best, why, "The resolution did not pass as a change.")
        if resolution not in passing:
            await self._compare([*passing, resolution])
        if self._groups.sizes and resolution not in self._groups.sizes:
            return self._won(best, why, "The resolution could not be compared with the ideas.")
        if reason := outranks(best, resolution, self._groups):
            return self._won(best, why, f"It stands against the resolution, because {reason}.")
        if resolution.origin == "resolution":
            resolution.points = [
                (quote, f"Said of {best.title}: {point}") for quote, point in best.points
            ]
        because = f"it improves on {best.title}, and did as well in the checks"
        return self._won(resolution, because, f"{best.title.capitalize()} led, because {why}.")

    def _without_a_winner(self) -> AgentResult:
        results = [self._result(candidate) for candidate in self._candidates]
        if unchanged := next((result for result in results if result.status == "unchanged"), None):
            return self._end(unchanged, None, "No idea that differs from the original passed.")
        closest = max(self._candidates, key=closeness)
        result = self._result(closest)
        why = f"No idea passed. The closest is {closest.title}."
        spent = next((f" {error}" for error in self._errors if isinstance(error, BudgetError)), "")
        reason = f"{why} {result.reason}" + (spent if spent.strip() != result.reason else "")
        return self._end(replace(result, reason=reason), None, why, closest)

    def _won(self, candidate: Candidate, reason: str, more: str = "") -> AgentResult:
        why = f"{candidate.title.capitalize()} won, because {reason}. {more}".strip()
        return self._end(self._result(candidate), candidate, why, candidate)

    def _end(
        self,
        result: AgentResult,
        winner: Candidate | None,
        why: str,
        chosen: Candidate | None = None,
    ) -> AgentResult:
        self._stage = "done"
        labels = [candidate.label if candidate else None for candidate in (winner, chosen)]
        sides = self._groups.sides(winner, self._favorite)
        report = replace(self._report(), winner=labels[0], chosen=labels[1], why=why, sides=sides)
        return replace(result, refinement=report)

    def _passing(self) -> list[Candidate]:
        return [
            candidate for candidate in self._in_order() if self._result(candidate).status == "ok"
        ]

    def _in_order(self) -> list[Candidate]:
        return sorted(
            self._candidates, key=lambda candidate: (len(candidate.label), candidate.label)
        )

    def _result(self, candidate: Candidate) -> AgentResult:
        return self._source.conclude(candidate, self._attempts)

    def _note(self, what: str, error: TechLeadError) -> None:
        self._errors.append(error)
        self._notes.append(f"{what}: {error}")

    def _enter(self, stage: Stage, activity: str) -> None:
        self._stage = stage
        self._host.emit(self._report())
        self._host.emit(Progress(activity))

    def _idea(self, candidate: Candidate) -> Idea:
        result = self._result(candidate)
        return Idea(
            candidate.label,
            candidate.origin,
            candidate.votes,
            result.status,
            result.reason,
            result.checks,
            result.reply,
            result.proposal if isinstance(result, ChangeResult) else None,
            tuple(point for _, point in candidate.points if candidate.origin != "resolution"),
            self._groups.results.get(candidate, ""),
        )

    def _report(self) -> Refinement:
        ideas = tuple(map(self._idea, self._in_order()))
        answers = self._plan.ideas + 1
        expected = answers * (1 + self._source.calls_a_check) + 1
        notes = tuple(dict.fromkeys(self._notes))
        return Refinement(self._stage, expected, ideas, split=self._groups.split, notes=notes)


def _fixes_tests(candidate: Candidate) -> bool:
    return bool(candidate.tally.mended) and not candidate.tally.failed


async def _stop(tasks: Sequence[asyncio.Task[object]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
