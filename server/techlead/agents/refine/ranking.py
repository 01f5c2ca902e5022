"""Choosing among passing candidates: by the checks, then by agreement, and last by opinion."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from techlead.agents.refine.candidates import Candidate
from techlead.guard.checks.behavior.agreement import Agreement


@dataclass
class Groups:
    """How many attempts do the same as each candidate, itself included."""

    sizes: dict[Candidate, int] = field(default_factory=dict)
    split: str = ""
    results: dict[Candidate, str] = field(default_factory=dict)

    @classmethod
    def of(cls, candidates: Sequence[Candidate], agreement: Agreement | None) -> "Groups":
        if agreement is None:
            return cls()
        sizes = {
            candidates[index]: sum(candidates[other].votes for other in group)
            for group in agreement.groups
            for index in group
        }
        if agreement.split is None:
            return cls(sizes)
        return cls(
            sizes, agreement.split.call, dict(zip(candidates, agreement.split.results, strict=True))
        )


def best_of(
    candidates: Sequence[Candidate], groups: Groups, favorite: str | None
) -> tuple[Candidate, str]:
    """The winner, and the first criterion that set it apart."""
    if len(candidates) == 1:
        return candidates[0], "it is the only one that passed"
    criteria = [
        *_evidence_criteria(groups),
        (
            lambda candidate: candidate.label == favorite,
            "the critic chose it among those that did best",
        ),
        (lambda candidate: candidate.votes, "the most attempts came out as it"),
    ]
    for score, reason in criteria:
        top = max(map(score, candidates))
        candidates = [candidate for candidate in candidates if score(candidate) == top]
        if len(candidates) == 1:
            return candidates[0], reason
    return candidates[0], "nothing sets the best apart, and it came first"


def outranks(idea: Candidate, resolution: Candidate, groups: Groups) -> str | None:
    """Why the evidence favors `idea`, if it does."""
    criteria = _evidence_criteria(groups)
    # Worse in any check is worse, even for a resolution that more ideas agree with.
    return next((why for score, why in criteria if score(idea) > score(resolution)), None)


def closeness(candidate: Candidate) -> tuple[int, int, int]:
    """How near a failing candidate came to passing."""
    statuses = [check.status for check in candidate.attempt.evidence.checks]
    reached = statuses.index("failed") if "failed" in statuses else -1
    return reached, candidate.tally.passed, -candidate.tally.failed


def _evidence_criteria(groups: Groups) -> list[tuple[Callable[[Candidate], int], str]]:
    def count(candidate: Candidate, status: str) -> int:
        return sum(check.status == status for check in candidate.attempt.evidence.checks)

    return [
        (lambda candidate: -candidate.tally.failed, "it leaves fewer tests failing"),
        (
            lambda candidate: candidate.attempt.evidence.objection is None,
            "it changes nothing that was not asked for",
        ),
        (lambda candidate: -count(candidate, "skipped"), "more of the checks could be made on it"),
        (
            lambda candidate: groups.sizes.get(candidate, 0),
            f"more attempts agree with it on {groups.split or 'the inputs that were tried'}",
        ),
        (lambda candidate: -count(candidate, "warned"), "fewer checks warn about it"),
    ]
