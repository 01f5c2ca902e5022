"""The second stage: a critic reads the ideas beside their evidence, and names the best."""

import textwrap
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field, create_model, field_validator

from techlead.agents.refine.candidates import Candidate, CandidateSource
from techlead.llm.gateway import Gateway
from techlead.llm.messages import Message, UnreadableReplyError
from techlead.llm.tokens import count_tokens
from techlead.prompts import render

ORIGINAL = "original"
_MOST_FLAWS = 2
_TOKENS_AN_IDEA = 220
_SPARE_TOKENS = 300


class Flaw(BaseModel):
    quote: str
    problem: str


class ShortFlaw(Flaw):
    # A small model quotes the whole idea, and runs on to the length limit, unless it is capped.
    quote: str = Field(json_schema_extra={"maxLength": 70})
    problem: str = Field(json_schema_extra={"maxLength": 140})


async def criticize(
    source: CandidateSource,
    candidates: Sequence[Candidate],
    passing: Sequence[Candidate],
    gateway: Gateway,
) -> str:
    """Note the points on each candidate, and return the label of the best, or ORIGINAL.

    `candidates` come best first, since the last are left out if the window is too small.
    """
    profile = await gateway.profile("critic")
    if profile.is_slow:
        # It is slow to read, and only repeats what the checks have said of an idea that failed.
        candidates = [candidate for candidate in candidates if candidate in passing]
    shown = list(candidates)
    while True:
        shown.sort(key=lambda candidate: int(candidate.label))
        choices = [candidate.label for candidate in shown if candidate in passing]
        choices += [ORIGINAL] if source.has_original else []
        ideas = "\n\n".join(_describe(source, candidate) for candidate in shown)
        question = render(
            "critic_question", task=source.task, ideas=ideas, choices=", ".join(choices)
        )
        room = _TOKENS_AN_IDEA * len(shown)
        if count_tokens(question) + room + _SPARE_TOKENS <= profile.window:
            break
        if len(shown) == 1:
            raise UnreadableReplyError("even one idea is too large for the critic's window")
        shown = list(candidates[: len(shown) - 1])
    messages = [Message("system", render("critic")), Message("user", question, source.sources)]
    reply = await gateway.structured(
        "critic", messages, _schema(shown, choices, profile.rambles), max_tokens=room
    )
    for candidate in shown:
        flaws: list[Flaw] = getattr(reply, f"idea_{candidate.label}")
        points = (
            (flaw.quote, textwrap.shorten(flaw.problem, 300, placeholder=" ...")) for flaw in flaws
        )
        candidate.points = [point for point in dict.fromkeys(points) if point[1]][:_MOST_FLAWS]
    return str(vars(reply)["best"])


def _describe(source: CandidateSource, candidate: Candidate) -> str:
    checks = [check for check in candidate.attempt.evidence.checks if check.status != "skipped"]
    evidence = "; ".join(
        f"{check.name} passed"
        if check.status == "passed"
        else f"{check.name} {check.status}: {check.detail[:300]}"
        for check in checks
    )
    return f"Idea {candidate.label}:\n{source.show(candidate.attempt)}\nChecks: {evidence}"


def _schema(
    candidates: Sequence[Candidate], choices: Sequence[str], rambles: bool
) -> type[BaseModel]:
    """The critique's schema, with a key for each idea so that none is left out.

    The bound on flaws keeps a small model from rambling.
    """
    flaws, most = (list[ShortFlaw], 1) if rambles else (list[Flaw], _MOST_FLAWS)
    fields: dict[str, Any] = {
        f"idea_{candidate.label}": (flaws, Field(json_schema_extra={"maxItems": most}))
        for candidate in candidates
    }
    best: Any = Literal.__getitem__(tuple(choices))
    return create_model("Critique", __base__=_Critique, **fields, best=(best, ...))


class _Critique(BaseModel):
    @field_validator("best", mode="before", check_fields=False)
    @classmethod
    def _as_a_label(cls, best: object) -> str:
        """Normalize the label, since a model that ignores the schema writes 2, or "Idea 2"."""
        return str(best).lower().removeprefix("idea").strip(" _")
