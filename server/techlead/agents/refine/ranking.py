"""Choosing among passing candidates: by the checks, then by agreement, and last by opinion."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from techlead.agents.refine.candidates import Candidate
from techlead.core.refinement import Side
from techlead.guard.checks.behavior.agreement import Agreement


@dataclass
class Groups:
    """Which candidates do the same, and what they do on the call that splits them."""

    sizes: dict[Candidate, int] = field(default_factory=dict)
    """The votes of each candidate's group. A resolution that stands alone counts as one."""
    split: str = ""
    results: dict[Candidate, str] = field(default_factory=dict)

    @classmethod
    def of(cls, candidates: Sequence[Candidate], agreement: Agreement) -> "Groups":
        sizes = {
            candidates[index]: max(1, _votes(candidates[other] for other in group))
            for group in agreement.groups
            for index in group
        }
        if agreement.split is None:
            return cls(sizes)
        results = list(agreement.split.results)
        for split in agreement.further:
            pairs = list(zip(results, split.results, strict=True))
            results = [
                f"{told}, and {split.call} {more}"
                if any(same == told and other != more for same, other in pairs)
                else told
                for told, more in pairs
            ]
        return cls(sizes, agreement.split.call, dict(zip(candidates, results, strict=True)))

    def sides(self, winner: Candidate | None, favorite: str | None) -> tuple[Side, ...]:
        """The results to pick from, each with the best candidate that gives it."""
        by_result: dict[str, list[Candidate]] = {}
        for candidate, result in self.results.items():
            by_result.setdefault(result, []).append(candidate)

        def best(members: list[Candidate]) -> Candidate:
            return winner if winner and winner in members else best_of(members, self, favorite)[0]

        sides = [
            Side(result, tuple(own.label for own in members), _votes(members), best(members).label)
            for result, members in by_result.items()
        ]
        return tuple(sorted(sides, key=lambda side: -side.votes))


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
        (lambda candidate: -_size(candidate), "it is the smallest change of those that did best"),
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


def _votes(candidates: Iterable[Candidate]) -> int:
    """The resolution has read the ideas, so it adds no weight to the side that it takes."""
    return sum(candidate.votes for candidate in candidates if candidate.origin != "resolution")


def _size(candidate: Candidate) -> int:
    """The characters in the lines that it takes out and puts in."""
    return sum(
        len(hunk.old.cut(change.before.text)) + len(hunk.new.cut(change.after))
        for change in candidate.attempt.changes
        for hunk in change.hunks
    )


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
