"""Judging code as it stands, with no change to set old lines apart from new."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from techlead.core.rules import Rule
from techlead.guard.checks.judge.poll import Lines, Poll
from techlead.guard.checks.judge.prompt import review_opening
from techlead.guard.checks.judge.quotes import places_of
from techlead.guard.checks.judge.tally import TooLargeError
from techlead.guard.checks.judge.verdicts import Objection, ask_for_all_violations, fits
from techlead.guard.checks.rules.violation import Violation
from techlead.llm.gateway import Gateway
from techlead.llm.messages import UnreadableReplyError
from techlead.llm.profile import ModelProfile


@dataclass
class Verdict:
    """The judge's verdict on one rule."""

    violations: list[Violation] = field(default_factory=list)
    misquotes: int = 0
    """Objections that were dropped, since what they quoted is not in the code."""
    is_readable: bool = True


async def judge_existing_code(
    gateway: Gateway, profile: ModelProfile, path: Path, lines: Lines, rules: Sequence[Rule]
) -> dict[Rule, Verdict]:
    """Judge code that is already there.

    Code too long for the window is judged in pieces. TooLargeError if one line is.
    """
    verdicts = {rule: Verdict() for rule in rules}
    polls = [Poll(gateway, rule, path) for rule in rules]

    def pieces(part: Lines) -> list[Lines]:
        if profile.judges_rule_by_rule:
            has_room = all(poll.fits(part, profile) for poll in polls)
        else:
            has_room = fits(review_opening(rules, part, path), rules, profile, many=True)
        if has_room:
            return [part] if any(line.strip() for line in part.values()) else []
        if len(part) < 2:
            raise TooLargeError
        rows, half = list(part.items()), len(part) // 2
        return pieces(dict(rows[:half])) + pieces(dict(rows[half:]))

    for piece in pieces(lines):
        if profile.judges_rule_by_rule:
            for poll in polls:
                await _poll(poll, piece, verdicts[poll.rule])
            continue
        try:
            found = await ask_for_all_violations(gateway, review_opening(rules, piece, path), rules)
        except UnreadableReplyError:
            return {
                rule: Verdict(verdict.violations, 0, False) for rule, verdict in verdicts.items()
            }
        for rule, violations in found.items():
            _place(violations, rule, piece, verdicts[rule])
    return verdicts


async def _poll(poll: Poll, lines: Lines, verdict: Verdict) -> None:
    try:
        if not await poll.breaks(lines):
            return
    except UnreadableReplyError:
        verdict.is_readable = False
        return
    number = await poll.locate(lines, lines)
    if number is None:
        verdict.misquotes += 1
    else:
        verdict.violations.append(Violation.on_line(number, lines[number], poll.reason))


def _place(violations: Sequence[Objection], rule: Rule, lines: Lines, verdict: Verdict) -> None:
    for violation in violations:
        places = places_of(violation.quote, lines)
        taken = {violation.start for violation in verdict.violations}
        if not places:
            verdict.misquotes += 1
        elif free := next((place for place in places if place[0] not in taken), None):
            verdict.violations.append(Violation(*free, violation.short_reason or rule.text))
