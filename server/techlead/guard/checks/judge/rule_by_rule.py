"""Judging a change with a small model: one yes-or-no question a rule."""

from collections.abc import Sequence

from techlead.core.document import split_lines
from techlead.core.rules import Rule
from techlead.guard.checks.judge.excerpt import Excerpt, excerpt_of
from techlead.guard.checks.judge.poll import Poll
from techlead.guard.checks.judge.tally import WHOLE_ANSWER_RULE, Tally, TooLargeError, blocks
from techlead.guard.checks.rules.waivers import waivers_in
from techlead.guard.submission import Submission
from techlead.llm.messages import UnreadableReplyError
from techlead.llm.profile import ModelProfile

_CONTEXT_LINES = (None, 3, 0)


async def judge_rule_by_rule(
    submission: Submission, rules: Sequence[Rule], profile: ModelProfile
) -> Tally:
    path = submission.change.before.path
    polls = [Poll(submission.gateway, rule, path, submission.intent.request) for rule in rules]
    excerpts = (excerpt_of(submission.change, context) for context in _CONTEXT_LINES)
    excerpt = next(
        (option for option in excerpts if all(poll.fits(option.lines, profile) for poll in polls)),
        None,
    )
    if excerpt is None:
        raise TooLargeError
    tally = Tally()
    if not excerpt.lines:
        return tally  # The change only takes code away, and no rule is broken by nothing.
    submission.gateway.allow_more_calls(len(polls))
    # Each question takes a processor seconds, so none is asked once the change is refused.
    for poll in sorted(polls, key=lambda poll: not blocks(poll.rule, profile)):
        try:
            await _judge(poll, submission, excerpt, profile, tally)
        except UnreadableReplyError:
            tally.unreadable.append(poll.rule)
        if poll.rule in tally.broken and blocks(poll.rule, profile):
            break
    return tally


async def _judge(
    poll: Poll, submission: Submission, excerpt: Excerpt, profile: ModelProfile, tally: Tally
) -> None:
    rule, change, shown = poll.rule, submission.change, excerpt.lines
    if not await poll.breaks(shown):
        return
    waived = waivers_in(change.after) if rule.id != WHOLE_ANSWER_RULE else set()
    suspects = {n: shown[n] for n in sorted(excerpt.added) if (n, rule.id) not in waived}
    if rule.id != WHOLE_ANSWER_RULE and any(shown[n].strip() for n in shown.keys() - suspects):
        # A small model cannot be told to overlook old lines, so they are judged on their own.
        old = dict(enumerate(split_lines(change.old_code)))
        is_old = not suspects or not poll.fits(old, profile) or await poll.breaks(old)
        if is_old and not (suspects and await poll.breaks(suspects)):
            tally.inherited.append(rule)
            return
    line = await poll.locate(shown, suspects)
    # The verdict stands without its line, which only says where to show it.
    first = excerpt.first_added(change.new_span)
    tally.broken[rule] = (first if line is None else line, poll.reason)
